// Reviewing findings. The draft holds every choice, and `show` makes the page agree with it.

import * as draft from "./draft.js";
import { isShortcut } from "./keys.js";
import { become, focusWhatMatters, parsed } from "./live.js";
import { spell } from "./spell.js";

let turn = null;
let choices = {};
let entries = [];
let current = null;
/** For each step, what the choices that it changed were before. */
let steps = [];
let writing = false;

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const options = (entry) => all("label:not([hidden]) > input", entry);
const marksOf = (entry) => all("mark", entry.closest(".sentence")).filter((mark) => isFor(mark, entry));
const isFor = ({ dataset }, entry) => (dataset.for ?? dataset.id) === entry.dataset.id;
const firstOpen = (list) => list.find((entry) => chosen(entry) === null);

/** For an entry or a word: its own choice, or else its group's, or else that it is kept. */
function chosen({ dataset: { id, group, typed } }) {
  const shared = choices[group] && inCaseOf(typed, choices[group]);
  const kept = typed && [typed, typed.toLowerCase()].some((word) => `keep:${word}` in choices);
  return choices[id] ?? shared ?? (kept ? typed : null);
}

function inCaseOf(typed, form) {
  if (!typed || form !== form.toLowerCase()) return form;
  if (typed.length > 1 && typed === typed.toUpperCase()) return form.toUpperCase();
  return typed[0] === typed[0].toLowerCase() ? form : form[0].toUpperCase() + form.slice(1);
}

export function setUpReview() {
  begin();
  addEventListener("keydown", onKey);
  addEventListener("storage", () => turn && show());
  addEventListener("focusin", ({ target }) => point(target.closest?.(".entry")));
  addEventListener("change", ({ target }) => {
    const entry = target.closest(".entry");
    if (entry) choose({ [entry.dataset.id]: target.checked ? target.value : null });
    else if (target.id === "threshold") show();
  });
  addEventListener("click", ({ target }) => {
    const sentence = target.closest(".sentence");
    if (target.closest("#accept")) acceptConfident();
    else if (target.matches("[data-unkeep]")) unkeep(target.dataset.unkeep);
    else if (target.matches("mark")) goTo(entries.find((entry) => isFor(target, entry)));
    else if (target.closest(".respell")) respell(sentence);
    else if (target.matches("[data-typed]") && getSelection().isCollapsed) respell(sentence, target);
  });
  addEventListener("submit", (event) => {
    if (event.submitter?.value === "deny") return confirmClosing(event);
    if (!event.target.matches("#review, #all-pages")) return;
    event.preventDefault();
    write(event.target.elements.accept_above?.value);
  });
}

async function begin() {
  turn = byId("findings")?.dataset.turn;
  [entries, current, steps] = [all(".entry"), null, []];
  if (!turn) return focusWhatMatters();
  show();
  focusWhatMatters(firstToAnswer());
  const [untouched, before] = [current, turn];
  // If the server does not answer, the choices stay where they are until the next visit.
  const dropped = await draft.inherit(turn).catch(() => []);
  if (turn !== before) return;
  byId("dropped").hidden = !dropped.length;
  byId("dropped").querySelector("span").textContent = dropped.join("; ");
  show();
  if (current && current === untouched && !steps.length && !dropped.length) firstToAnswer()?.();
  else if (dropped.length) byId("dropped").focus();
}

function firstToAnswer() {
  const asks = entries.filter((entry) => !entry.matches(".fix"));
  return asks.length ? () => goTo(firstOpen(asks) ?? asks[0]) : null;
}

function show(message) {
  choices = draft.read(turn);
  if (!byId("review")) return;
  const sure = new Set(confident());
  for (const word of all("[data-typed]:not(.entry)")) {
    const text = chosen(word) ?? word.dataset.typed;
    if (word.textContent !== text) word.textContent = text;
    word.classList.toggle("chosen", chosen(word) !== null);
  }
  for (const entry of entries) showEntry(entry, sure.has(entry));
  const kept = Object.keys(choices).filter((name) => name.startsWith("keep:"));
  byId("kept").replaceChildren(...kept.map(keptButton));
  const done = entries.filter((entry) => chosen(entry) !== null).length;
  const listed = new Set([...kept, ...entries.map((entry) => entry.dataset.id)]);
  const more = Object.keys(choices).filter((name) => !listed.has(name)).length;
  const unwritten = Object.keys(choices).length ? ", not yet written" : "";
  const tally = `${done} of ${entries.length} chosen${more ? `, and ${more} more` : ""}${unwritten}`;
  document.querySelector("progress").value = done;
  byId("confident").textContent = sure.size;
  byId("tally").textContent = message ?? tally;
}

function showEntry(entry, sure) {
  const [form, own] = [chosen(entry), entry.querySelector(".own")];
  if (own) {
    own.hidden = form === null || all(":not(.own) > input", entry).some((input) => input.value === form);
    own.querySelector("input").value = own.querySelector(".form").textContent = form ?? "";
  }
  for (const option of options(entry)) option.checked = option.value === form;
  for (const mark of marksOf(entry)) {
    mark.classList.toggle("confident", sure);
    if (!mark.dataset.typed) mark.classList.toggle("chosen", form !== null);
  }
}

function keptButton(name) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.textContent = `Don't keep “${choices[name]}” everywhere`;
  button.dataset.unkeep = name;
  return button;
}

function unkeep(name) {
  choose({ [name]: null });
  goTo(current ?? entries[0]);
}

function choose(changes) {
  const names = Object.keys(changes);
  if (!names.length) return;
  steps.push(Object.fromEntries(names.map((name) => [name, choices[name] ?? null])));
  draft.change(turn, changes);
  show();
}

function undo() {
  const step = steps.pop() ?? {};
  draft.change(turn, step);
  show();
  goTo(entries.find((entry) => entry.dataset.id in step));
}

function confident() {
  const least = Number(byId("threshold").value);
  return entries.filter((entry) => chosen(entry) === null && Number(entry.dataset.confidence) >= least);
}

function acceptConfident() {
  choose(Object.fromEntries(confident().map((entry) => [entry.dataset.id, options(entry)[0].value])));
  goTo(firstOpen(entries) ?? current);
}

async function respell(sentence, word) {
  const own = all(".entry", sentence);
  const entry = own.includes(current) ? current : own[0];
  const words = all("[data-typed]:not(.entry)", sentence);
  if (!words.length) return;
  const made = await spell(words, word ?? marksOf(entry)[0]);
  // To keep a word everywhere is to take back what was chosen for it so far.
  const kept = entries.filter(({ dataset }) => `keep:${dataset.typed}` in made);
  choose({ ...Object.fromEntries(kept.map((entry) => [entry.dataset.id, null])), ...made });
  goTo(entry);
}

function point(entry) {
  if (!entry) return;
  for (const element of all(".current")) element.classList.remove("current");
  for (const element of [entry, ...marksOf(entry), entry.closest(".sentence")]) element.classList.add("current");
  byId("why").textContent = entry.title;
  current = entry;
}

function goTo(entry) {
  if (!entry) return;
  point(entry);
  (entry.querySelector(":checked") ?? options(entry)[0]).focus({ preventScroll: true });
  for (const element of [entry.closest(".sentence"), entry]) element.scrollIntoView({ block: "nearest" });
}

/** Choose for the current entry, then go to the next one that is open. */
function take(option) {
  if (!option) return;
  choose({ [current.dataset.id]: option.value });
  const after = entries.indexOf(current) + 1;
  goTo(firstOpen([...entries.slice(after), ...entries.slice(0, after)]) ?? current);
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
    x: () => current && choose({ [current.dataset.id]: null }),
    e: () => current && respell(current.closest(".sentence")),
    o: () => current?.closest(".sentence").querySelector(".open")?.click(),
  };
  const onEntry = { ArrowDown: move(1), ArrowUp: move(-1), Enter: () => take(event.target) };
  const act = /^[1-9]$/.test(event.key)
    ? () => current && take(options(current)[event.key - 1])
    : (anywhere[event.key] ?? (event.target.closest(".entry") && onEntry[event.key]));
  if (!act) return;
  event.preventDefault();
  act();
}

function confirmClosing(event) {
  const unwritten = turn ? Object.keys(draft.read(turn)).length : 0;
  if (!unwritten) return;
  const lost = unwritten === 1 ? "1 choice is" : `${unwritten} choices are`;
  if (confirm(`${lost} not written, and will be lost. Close it anyway?`)) draft.replace(turn, {});
  else event.preventDefault();
}

/** Send the choices of every page, so that no threshold can take the place of one. */
async function write(acceptAbove) {
  const sent = Object.entries(draft.read(turn));
  if (writing) return;
  if (!sent.length && !acceptAbove) return show("Choose a form for a word first.");
  const body = new URLSearchParams(sent.map(([name, text]) => [`entry.${name}`, text]));
  body.set("action", "choose");
  if (acceptAbove) body.set("accept_above", acceptAbove);
  writing = true;
  show("Writing…");
  try {
    const response = await fetch(`/turns/${turn}`, { method: "POST", body });
    const page = parsed(await response.text());
    if (!page.getElementById("standing")) {
      const why = (page.getElementById("problem") ?? page.body).textContent;
      return show(`${why} Your choices are kept.`);
    }
    if (response.ok) draft.change(turn, Object.fromEntries(sent.map(([name]) => [name, null])));
    become(page, response.url);
    scrollTo(0, 0);
    document.querySelector("main").focus({ preventScroll: true });
    begin();
  } catch {
    show("Segue does not answer. Your choices are kept.");
  } finally {
    writing = false;
  }
}
