// A key presses the control that names it in aria-keyshortcuts, so the keys shown are the keys that work.

const REPEATABLE = ["j", "k", "m"];

// On a Russian, Greek or Arabic layout, a key stands for the Latin letter in its place.
function letter({ key, code }) {
  const foreign = key !== "Dead" && /[^ -~]/.test(key) && code.startsWith("Key");
  return (foreign ? code.slice(3) : key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = letter(event);
  // A held key must not decide posts that nobody has read.
  if (event.repeat && !REPEATABLE.includes(key)) return;
  const controls = [...document.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`)];
  const control = controls.find((each) => !each.closest(".entry:not(.open)"));
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
