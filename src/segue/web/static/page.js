// What every page does: keep itself up to date, tell the time, and answer to keys.

import { setUpReview } from "./review.js";
import { setUpKeys } from "./keys.js";
import { keepUpToDate } from "./live.js";

// The token is in a cookie by now. Out of the address, it stays out of bookmarks and screenshots.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

keepUpToDate();
setUpReview();
setUpKeys();
document.querySelector('[aria-current="step"]')?.scrollIntoView({ block: "nearest" });

// The second click of a double click would be refused, and that refusal is all that would show.
let sending = false;
addEventListener("pageshow", () => (sending = false));
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (sending) event.preventDefault();
  sending = true;
  setTimeout(() => (sending = false), 5000);
});

// A text may have many lines, but most have one: Enter sends it, and Shift+Enter adds a line.
addEventListener("keydown", (event) => {
  const field = event.target;
  if (!field.matches("textarea.text") || field.value.includes("\n")) return;
  if (field.closest("#corrections")) return; // No key approves anything.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    field.form.requestSubmit();
  }
});
