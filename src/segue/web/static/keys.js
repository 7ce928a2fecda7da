// Single-key shortcuts: `data-key` marks what a key clicks, and `data-row` what j and k step through.

const SETTING = "segue.keys";
const TYPED_IN = "textarea, select, input:not([type=radio], [type=checkbox]), dialog *";

/** Whether a key press is meant for the page, not for a field or the browser. */
export function isShortcut(event) {
  const modified = (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.defaultPrevented || modified || event.metaKey) return false;
  if (event.target.matches(TYPED_IN)) return false;
  return event.key.length > 1 || localStorage.getItem(SETTING) !== "off";
}

export function setUpKeys() {
  const inUse = document.getElementById("use-keys");
  inUse.checked = localStorage.getItem(SETTING) !== "off";
  inUse.onchange = () => localStorage.setItem(SETTING, inUse.checked ? "on" : "off");
  document.getElementById("show-keys").onclick = () => document.getElementById("keys").showModal();

  addEventListener("keydown", (event) => {
    if (!isShortcut(event)) return;
    const step = { j: 1, k: -1 }[event.key];
    if (step) {
      const rows = [...document.querySelectorAll("[data-row]")];
      rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
      return;
    }
    const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    if (!control?.matches("input")) return control?.click();
    event.preventDefault();
    control.focus();
  });
}
