// Giving an answer: a button and a key for each class, a field that finds or adds one, or a field for a number.

import { byId, make, redraw } from "./dom.js";
import { summary } from "./server.js";

const KEYS = "1234567890";
const MOST_BUTTONS = 100;

const field = byId("typed", HTMLInputElement);
const buttons = byId("class-buttons");

/** @typedef {{ label: string, isNew: boolean }} Answer */

/** What the buttons stand for, and which of them Enter takes while there is text in the field. @type {Answer[]} */
let answers = [];
let marked = 0;
/** @type {string | null} */
let guessed = null;
/** @type {(answer: Answer) => void} */
let onAnswer;

/** The class that a key stands for. @param {KeyboardEvent} event */
export function classOfKey(event) {
  // On some keyboards the top row gives digits only with Shift.
  const digit = KEYS.includes(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  return digit && event.key !== "/" && event.key !== "?" ? summary.classes[KEYS.indexOf(digit)]?.name : undefined;
}

/** Whether most answers are typed, so that the field keeps the focus. */
const isTyped = () => summary.task === "regression" || summary.classes.length < 2 || summary.classes.length > KEYS.length;

/** @param {string} text */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_]+/g, " ").trim();

/** The classes that hold all typed words, the closest first; and last, the offer to add a class. */
function matches() {
  const typed = plain(field.value);
  const names = summary.classes.map((it) => ({ label: it.name, isNew: false, plain: plain(it.name) }));
  const found = names.filter((name) => typed.split(" ").every((word) => name.plain.includes(word)));
  const distance = (/** @type {string} */ name) => (name === typed ? 0 : name.startsWith(typed) ? 1 : 2);
  found.sort((a, b) => distance(a.plain) - distance(b.plain));
  const isKnown = !typed || found[0]?.plain === typed;
  return [...found.slice(0, MOST_BUTTONS), ...(isKnown ? [] : [{ label: field.value.trim(), isNew: true }])];
}

/** @param {string | null} [guess] The class to mark. */
export function draw(guess = guessed) {
  const isNumber = summary.task === "regression";
  guessed = guess;
  answers = isNumber ? [] : matches();
  redraw(buttons, [answers, field.value !== ""], () => answers.map(button));
  const isMarked = (/** @type {number} */ index) => (field.value ? index === marked : answers[index].label === guessed);
  [...buttons.children].forEach((button, index) => button.classList.toggle("is-marked", isMarked(index)));
  byId("save-number").hidden = !isNumber;
  field.inputMode = isNumber ? "decimal" : "text";
  field.placeholder = field.ariaLabel = isNumber
    ? `Type ${summary.target ?? "the number"}`
    : summary.classes.length < 2 ? "Type the name of its class, then Enter" : "Find or add a class (F)";
}

/** @param {Answer} answer @param {number} index */
function button(answer, index) {
  const key = !field.value && index < KEYS.length ? [make("kbd", {}, KEYS[index])] : [];
  return make("button", { onclick: () => onAnswer(answer) }, ...key, answer.isNew ? `Add the class “${answer.label}”` : answer.label);
}

/** Readies it for another example. */
export function reset() {
  field.value = "";
  draw();
  if (isTyped()) field.focus({ preventScroll: true });
  else if (!buttons.contains(document.activeElement)) byId("one").focus({ preventScroll: true });
}

/** Whether a key that was pressed in the field is a command, and not part of an answer. @param {KeyboardEvent} event */
export function passesOn(event) {
  if (event.target !== field || field.value) return false;
  const isCommand = summary.task === "regression" ? /^[a-z/?]$/i.test(event.key) : event.key === "Enter";
  return isCommand || event.key === "ArrowRight" || (event.key === "z" && (event.ctrlKey || event.metaKey));
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const label = classOfKey(event);
  if (label) onAnswer({ label, isNew: false });
  else if (event.key.toLowerCase() === "f") field.focus();
  else return false;
  return true;
}

/** @param {(answer: Answer) => void} listener */
export function listen(listener) {
  onAnswer = listener;
  field.oninput = () => {
    marked = 0;
    draw();
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !field.value || answers.length === 0) return;
    event.preventDefault();
    marked = (marked + step + answers.length) % answers.length;
    draw();
    buttons.children[marked].scrollIntoView({ block: "nearest" });
  };
  byId("typing").onsubmit = (event) => {
    event.preventDefault();
    const answer = summary.task === "regression" ? { label: field.value, isNew: false } : answers[marked];
    if (field.value.trim() && answer) onAnswer(answer);
  };
}
