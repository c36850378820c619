// Presses the button whose aria-keyshortcuts has the key. The page works without this script.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  for (const button of document.querySelectorAll("[aria-keyshortcuts]")) {
    const keys = button.getAttribute("aria-keyshortcuts").toLowerCase().split(" ");
    if (keys.includes(event.key.toLowerCase())) {
      event.preventDefault();
      button.click();
    }
  }
});
