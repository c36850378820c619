// Asks for the page again whenever the form changes, and swaps in its parts marked data-live.
// Without this script, the Update button does the same.
const form = document.getElementById("case");
const trouble = document.getElementById("trouble");
let timer, pending;

async function refresh(signal) {
  const body = new URLSearchParams(new FormData(form));
  const reply = await fetch("/case", { method: "POST", body, signal });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    part.replaceChildren(...fresh.getElementById(part.id).childNodes);
  }
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  form.setAttribute("aria-busy", "true");
  timer = setTimeout(async () => {
    // A browser sends what it can't read as a number as if nothing had been typed.
    const readable = form.checkValidity();
    const shown = readable && (await refresh(signal).then(() => true, () => false));
    if (signal.aborted) return;
    trouble.textContent = readable ? trouble.dataset.unreachable : trouble.dataset.unreadable;
    trouble.hidden = shown;
    form.setAttribute("aria-busy", !shown);
  }, 120);
});
// It stays in the form, so that Enter updates the page and never prints a letter.
document.getElementById("update").hidden = true;
