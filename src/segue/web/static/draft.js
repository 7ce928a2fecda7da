// Choices that are not yet written. The browser's storage has them by turn, for all of its pages.

const PREFIX = "segue.choices.";

export const read = (turn) => JSON.parse(localStorage.getItem(PREFIX + turn) ?? "{}");

export function replace(turn, choices) {
  const kept = Object.entries(choices).filter(([, text]) => text != null);
  if (kept.length) localStorage.setItem(PREFIX + turn, JSON.stringify(Object.fromEntries(kept)));
  else localStorage.removeItem(PREFIX + turn);
}

/** A choice of null is cleared. */
export const change = (turn, choices) => replace(turn, { ...read(turn), ...choices });

/** Take over the choices made on earlier turns about the same files. Returns those dropped. */
export async function inherit(turn) {
  const others = Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX) && key !== PREFIX + turn)
    .map((key) => key.slice(PREFIX.length));
  if (!others.length) return [];
  const unwritten = JSON.stringify(Object.fromEntries(others.map((id) => [id, read(id)])));
  const body = new URLSearchParams({ unwritten });
  const response = await fetch(`/turns/${turn}/choices`, { method: "POST", body });
  const { choices, earlier, dropped } = await response.json();
  replace(turn, { ...choices, ...read(turn) });
  for (const [id, left] of Object.entries(earlier)) replace(id, left);
  return dropped;
}
