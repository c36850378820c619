// Keeps each part of the owner's page up to date, while the page is in view.
const trouble = document.getElementById("trouble");

async function follow(part) {
  if (!document.hidden) {
    try {
      const reply = await fetch(location.origin + part.dataset.source);
      if (!reply.ok) throw new Error(reply.statusText);
      const text = await reply.text();
      if (text !== part.shown) part.innerHTML = part.shown = text;
      part.classList.remove("stale");
    } catch {
      part.classList.add("stale");
    }
    trouble.hidden = !document.querySelector(".stale");
  }
  setTimeout(follow, document.hidden ? 500 : 1000 * part.dataset.seconds, part);
}

document.querySelectorAll("[data-source]").forEach(follow);
for (const field of document.querySelectorAll("[data-link]")) {
  // Behind a proxy, only the browser knows the address that raters use.
  field.value = location.origin + field.dataset.link;
  field.addEventListener("focus", () => field.select());
}
