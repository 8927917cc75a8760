// A key presses the control that names it in aria-keyshortcuts, so the keys shown are the keys that work.

const REPEATABLE = ["j", "k", "m"];

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  // A held key must not decide posts that nobody has read.
  if (event.repeat && !REPEATABLE.includes(key)) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
