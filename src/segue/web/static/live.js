// Keeps each `data-live` region as the server would render it now, without moving the focus.

const PAUSE = 1500;
const EXACT = { dateStyle: "medium", timeStyle: "long" };
const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];

/** Each region's markup as it came, since what is shown has had its times reworded. */
const asServed = new WeakMap();

export function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** Show another page's content without loading it. */
export function become(page, address) {
  document.querySelector("main").replaceWith(page.querySelector("main"));
  document.title = page.title;
  history.replaceState(null, "", address);
  noteRegions();
  update(page);
}

/** After an action: on what went wrong, or else on the work in hand, or else on what comes next. */
export function focusWhatMatters(goToWork) {
  const first = (...selectors) => selectors.map((css) => document.querySelector(css)).find(Boolean);
  const trouble = first("[aria-invalid]", "#renamed", "#do-audit", "#successor", "#refusal");
  if (trouble) trouble.focus();
  else if (goToWork) goToWork();
  else first("#next-item", "#standing:has(.notice)", "[data-focus]")?.focus();
}

export function keepUpToDate() {
  noteRegions();
  tellTimes();
  setTimeout(poll, PAUSE);
}

function noteRegions() {
  for (const region of document.querySelectorAll("[data-live]")) {
    if (!asServed.has(region)) asServed.set(region, region.innerHTML.trim());
  }
}

async function poll() {
  const main = document.querySelector("main");
  const started = performance.now();
  let trouble = "";
  try {
    if (main.dataset.poll && !document.hidden) {
      const response = await fetch(main.dataset.poll);
      const page = parsed(await response.text());
      if (!response.ok) trouble = (page.getElementById("problem") ?? page.body).textContent;
      else if (main.isConnected) update(page);
    }
  } catch {
    trouble = "Segue does not answer, so this page may be out of date. Is segue ui still running?";
  }
  const notice = document.getElementById("connection");
  if (notice.textContent !== trouble) notice.textContent = trouble;
  tellTimes();
  // A page that is slow to make is asked for less often.
  setTimeout(poll, Math.min(15000, Math.max(PAUSE, 5 * (performance.now() - started))));
}

function update(page) {
  if (page.title) document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = document.getElementById(fresh.id);
    if (!region) continue;
    Object.assign(region.dataset, fresh.dataset);
    const markup = fresh.innerHTML.trim();
    const focused = region.contains(document.activeElement) ? document.activeElement : null;
    if (asServed.get(region) === markup || focused?.matches("input")) continue;
    const row = [...region.querySelectorAll("[data-row]")].indexOf(focused);
    asServed.set(region, markup);
    region.replaceChildren(...fresh.childNodes);
    if (focused) {
      const rows = region.querySelectorAll("[data-row]");
      const heir = document.getElementById(focused.id) ?? rows[Math.min(row, rows.length - 1)];
      heir?.focus({ preventScroll: true });
    }
  }
  const waits = document.getElementById("standing")?.dataset.phase === "waiting";
  for (const controls of document.querySelectorAll("[data-while-waiting]")) {
    controls.disabled = !waits;
  }
  tellTimes();
}

function tellTimes() {
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const seconds = (Date.now() - moment) / 1000;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    const span = `${Math.floor(seconds / size)} ${unit}`;
    const ago = !unit ? "just now" : time.dataset.form === "for" ? `for ${span}` : `${span} ago`;
    const exact = moment.toLocaleString([], EXACT);
    const words = time.dataset.form === "at" ? exact : ago;
    if (time.textContent === words) continue;
    time.textContent = words;
    time.title = exact;
  }
}
