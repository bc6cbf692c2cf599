// Choosing and saving are two acts, so that a double click or a held key cannot judge the next question unread.
const form = document.querySelector("form");

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea");
  if (event.repeat && !typing) return event.key === "Enter" && event.preventDefault();
  if (event.key === "Enter" && (typing ? event.ctrlKey || event.metaKey : !event.target.matches("a, button"))) {
    event.preventDefault();
    return form.requestSubmit();
  }
  if (typing) return event.key === "Escape" && event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...form.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.matches("textarea") ? control.focus() : control.click();
});
