// Accent review. The radio buttons hold the choices, and the browser's storage has a copy of each
// until it is written, so that neither a reload nor an edited file loses one.

import { isShortcut } from "./keys.js";
import { become, parsed } from "./live.js";

let entries = [];
let current = null;
/** For each step, the entries that it changed and what they held before. */
let steps = [];
let writing = false;

const byId = (id) => document.getElementById(id);
const radios = (entry) => [...entry.elements];
const draftKey = (entry) => `segue.draft.${entry.dataset.draft}`;
const chosen = (entry) => entry.querySelector(":checked")?.value ?? null;
const wordOf = (entry) => byId(`word-${entry.dataset.id}`);

export function setUpReview() {
  begin();
  addEventListener("keydown", onKey);
  addEventListener("focusin", ({ target }) => point(target.closest?.(".entry")));
  addEventListener("change", ({ target }) => {
    const entry = target.closest(".entry");
    if (entry) choose([[entry, target.value]]);
    else if (target.id === "threshold") tally();
  });
  addEventListener("click", ({ target }) => {
    if (target.closest("#accept")) acceptConfident();
    else if (target.matches("mark")) goTo(entries.find((entry) => wordOf(entry) === target));
  });
  addEventListener("submit", (event) => {
    if (!event.target.matches("#review, #all-pages")) return;
    event.preventDefault();
    write(event.target.elements.accept_above?.value);
  });
}

function begin() {
  entries = [...document.querySelectorAll(".entry")];
  [current, steps] = [null, []];
  for (const entry of entries) show(entry, localStorage.getItem(draftKey(entry)));
  if (entries.length) tally();
  const first = document.querySelector("[aria-invalid]") ?? byId("do-audit") ?? byId("refusal");
  if (first) first.focus();
  else goTo(entries.find((entry) => !chosen(entry)) ?? entries[0]);
}

function show(entry, form) {
  for (const radio of radios(entry)) radio.checked = radio.value === form;
  const word = wordOf(entry);
  if (word.dataset.typed) word.textContent = chosen(entry) ?? word.dataset.typed;
  word.classList.toggle("chosen", chosen(entry) !== null);
}

function set(entry, form) {
  show(entry, form);
  if (form === null) localStorage.removeItem(draftKey(entry));
  else localStorage.setItem(draftKey(entry), form);
}

function choose(choices) {
  if (!choices.length) return;
  steps.push(choices.map(([entry]) => [entry, localStorage.getItem(draftKey(entry))]));
  for (const [entry, form] of choices) set(entry, form);
  tally();
}

function undo() {
  const step = steps.pop() ?? [];
  for (const [entry, form] of step) set(entry, form);
  tally();
  goTo(step[0]?.[0]);
}

function confident() {
  const least = Number(byId("threshold").value);
  return entries.filter((entry) => !chosen(entry) && Number(entry.dataset.confidence) >= least);
}

function acceptConfident() {
  choose(confident().map((entry) => [entry, radios(entry)[0].value]));
  goTo(entries.find((entry) => !chosen(entry)) ?? current);
}

function tally(message) {
  const done = entries.filter(chosen).length;
  const unwritten = done ? ", not yet written" : "";
  document.querySelector("progress").value = done;
  const sure = new Set(confident());
  for (const entry of entries) wordOf(entry).classList.toggle("confident", sure.has(entry));
  byId("confident").textContent = sure.size;
  byId("tally").textContent = message ?? `${done} of ${entries.length} chosen${unwritten}`;
}

function point(entry) {
  if (!entry) return;
  for (const each of document.querySelectorAll(".current")) each.classList.remove("current");
  for (const each of [entry, wordOf(entry), entry.closest(".sentence")]) each.classList.add("current");
  byId("why").textContent = entry.title;
  current = entry;
}

function goTo(entry) {
  if (!entry) return;
  point(entry);
  (entry.querySelector(":checked") ?? radios(entry)[0]).focus({ preventScroll: true });
  for (const each of [entry.closest(".sentence"), entry]) each.scrollIntoView({ block: "nearest" });
}

/** Choose for the current entry, then go to the next one that is open. */
function take(radio) {
  if (!radio) return;
  choose([[current, radio.value]]);
  const after = entries.indexOf(current) + 1;
  const round = [...entries.slice(after), ...entries.slice(0, after)];
  goTo(round.find((entry) => !chosen(entry)) ?? current);
}

function onKey(event) {
  if (!entries.length || !isShortcut(event)) return;
  const move = (by) => () => goTo(entries[current ? entries.indexOf(current) + by : 0]);
  const anywhere = {
    j: move(1),
    k: move(-1),
    a: acceptConfident,
    u: undo,
    w: () => write(),
    x: () => current && choose([[current, null]]),
  };
  const onEntry = { ArrowDown: move(1), ArrowUp: move(-1), Enter: () => take(event.target) };
  const act = /^[1-9]$/.test(event.key)
    ? () => current && take(radios(current)[event.key - 1])
    : (anywhere[event.key] ?? (event.target.closest(".entry") && onEntry[event.key]));
  if (!act) return;
  event.preventDefault();
  act();
}

async function write(acceptAbove) {
  const form = byId("review");
  const sent = entries.filter(chosen);
  if (writing) return;
  if (!sent.length && !acceptAbove) return tally("Choose a form for a word first.");
  const body = new URLSearchParams(new FormData(form));
  if (acceptAbove) body.set("accept_above", acceptAbove);
  writing = true;
  tally("Writing…");
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    const page = parsed(await response.text());
    if (!page.getElementById("standing")) {
      const why = (page.getElementById("problem") ?? page.body).textContent;
      return tally(`${why} Your choices are kept.`);
    }
    if (response.ok) for (const entry of sent) localStorage.removeItem(draftKey(entry));
    become(page, response.url);
    scrollTo(0, 0);
    document.querySelector("main").focus({ preventScroll: true });
    begin();
  } catch {
    tally("Segue does not answer. Your choices are kept.");
  } finally {
    writing = false;
  }
}
