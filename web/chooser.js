// Giving an answer: a button and a key for each class, a field that finds or adds one, or a field for a number.

import { byId, make, redraw } from "./dom.js";
import { classOfKey, isTyping } from "./keys.js";
import { summary } from "./server.js";
import { say } from "./status.js";
import { isTagging, tickedTags } from "./tags.js";

/** With more classes than there are digits, most answers are typed. */
const MOST_KEYED = 10;
const MOST_BUTTONS = 100;
const UNMARKED = -1;

export const field = byId("typed", HTMLInputElement);
const buttons = byId("class-buttons");

/** @typedef {{ label: string, isNew: boolean }} Answer */

/** What the buttons stand for, and which of them Enter takes while there is text in the field. @type {Answer[]} */
let answers = [];
let marked = 0;
/** @type {string[]} */
let guessed = [];
/** When the text in the field was begun. */
export let typedAt = 0;
/** @type {(answer: Answer, event: Event) => void} */
let onAnswer;

/** Whether most answers are typed, so that the field keeps the focus. */
const isMostlyTyped = () => summary.task === "regression" || summary.classes.length < 2 || summary.classes.length > MOST_KEYED;

/** @param {string} text */
const spaced = (text) => text.normalize("NFC").replace(/\s+/g, " ").trim();
/** @param {string} text */
const lower = (text) => spaced(text.toLowerCase().replaceAll("_", " "));
/** Finding a class may ignore accents, but naming one may not: in many scripts a mark makes another word. @param {string} text */
const bare = (text) => lower(text).normalize("NFKD").replace(/\p{M}/gu, "");

/** Whether each typed word begins a word of the name. @param {string} name */
const abbreviates = (name) => lower(field.value).split(" ").every((word) => ` ${lower(name)}`.includes(` ${word}`));

/** What was typed, as a known class or a new one; and after it the classes that hold all typed words, the closest first. */
function matches() {
  const typed = spaced(field.value);
  const names = summary.classes.map(({ name }) => name);
  // As in training, letter case matters only in short codes like AA and Aa.
  const same = names.find((name) => name === typed) ?? names.find((name) => lower(name) === lower(typed) && (typed.length > 2 || lower(name) === "no"));
  const others = names.filter((name) => name !== same && bare(typed).split(" ").every((word) => bare(name).includes(word)));
  const distance = (/** @type {string} */ name) => (lower(name).startsWith(lower(typed)) ? 0 : abbreviates(name) ? 1 : 2);
  const known = others.sort((a, b) => distance(a) - distance(b)).slice(0, MOST_BUTTONS).map((label) => ({ label, isNew: false }));
  return typed ? [{ label: same ?? typed, isNew: same === undefined }, ...known] : known;
}

/**
 * Whether the typed text would add a class, but may be meant to find one: a few letters among many classes, or a digit that
 * was pressed as a key. Enter then waits for a choice.
 */
function mayBeMeantOtherwise() {
  const [typed, ...known] = matches();
  const isLikeKey = /^\d+$/.test(field.value) && summary.classes.length > 1 && summary.classes.every(({ name }) => !/^\d/.test(name));
  return typed?.isNew && (isLikeKey || (summary.classes.length > MOST_KEYED && known.some(({ label }) => abbreviates(label))));
}

/** @param {string[]} [guess] The class or the tags to mark. */
export function draw(guess = guessed) {
  const isNumber = summary.task === "regression";
  // In the field a digit is typed, so no key is shown then.
  const keys = new Map(field.value || document.activeElement === field ? [] : summary.classes.map(({ name, key }) => [name, key]));
  guessed = guess;
  // The box keeps its height while typing narrows the classes down.
  buttons.style.minHeight = field.value ? `${buttons.offsetHeight}px` : "";
  answers = isNumber ? [] : matches();
  redraw(buttons, answers, () => answers.map(button));
  [...buttons.children].forEach((element, index) => {
    element.classList.toggle("is-marked", field.value ? index === marked : guessed.includes(answers[index].label));
    element.ariaPressed = isTagging() ? String(tickedTags()?.includes(answers[index].label) ?? false) : null;
    element.children[0].textContent = keys.get(answers[index].label) ?? "";
  });
  byId("save-number").hidden = byId("sign").hidden = !isNumber;
  field.inputMode = isNumber ? "decimal" : "text";
  field.placeholder = field.ariaLabel = isNumber
    ? `Type ${summary.target ?? "the number"}`
    : isTagging() ? "Type to find or add a tag"
    : summary.classes.length < 2 ? "Type the name of its class, then Enter" : "Type to find or add a class";
}

/** @param {Answer} answer */
function button(answer) {
  const onclick = (/** @type {Event} */ event) => onAnswer(answer, event);
  // The keys of a class that can have one keep their room, so that no button moves when they are hidden.
  const className = summary.classes.some(({ name, key }) => name === answer.label && key) && !isMostlyTyped() ? "has-room" : "";
  return make("button", { onclick }, make("kbd", { className }), answer.isNew ? `Add the ${isTagging() ? "tag" : "class"} “${answer.label}”` : answer.label);
}

/** Puts text into the field, and selects it so that typing replaces it. @param {string} text */
export function setTyped(text) {
  field.value = text;
  field.dispatchEvent(new Event("input"));
  if (text) field.focus({ preventScroll: true });
  field.select();
}

/** Readies it for another example. What has been typed ahead stays. */
export function settleFocus() {
  if (isMostlyTyped() || field.value) field.focus({ preventScroll: true });
  else if (!buttons.contains(document.activeElement)) byId("one").focus({ preventScroll: true });
  draw();
}

/** Whether a key that was pressed in the field is a command, and not part of an answer. @param {KeyboardEvent} event */
export function passesOn(event) {
  return event.target === field && !field.value && (!isTyping(event) || "/?".includes(event.key));
}

/** Returns whether the key was used up. Typing is not: it moves the focus, and then goes into the field. @param {KeyboardEvent} event */
export function onKey(event) {
  const label = field.value || isMostlyTyped() && !buttons.querySelector("kbd:not(:empty)") ? undefined : classOfKey(event);
  if (label) onAnswer({ label, isNew: false }, event);
  else if (isTyping(event) && (field.value || !" /?".includes(event.key))) field.focus({ preventScroll: true });
  return label !== undefined;
}

/** @param {(answer: Answer, event: Event) => void} listener */
export function listen(listener) {
  onAnswer = listener;
  field.onfocus = field.onblur = () => draw();
  field.onbeforeinput = (event) => {
    if (field.selectionStart === 0 && field.selectionEnd === field.value.length) typedAt = event.timeStamp;
  };
  field.oninput = () => {
    marked = mayBeMeantOtherwise() ? UNMARKED : 0;
    draw();
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !field.value || answers.length === 0) return;
    event.preventDefault();
    marked = marked === UNMARKED ? Math.min(Math.max(step, 0), answers.length - 1) : (marked + step + answers.length) % answers.length;
    draw();
    buttons.children[marked].scrollIntoView({ block: "nearest" });
  };
  byId("typing").onsubmit = (event) => {
    event.preventDefault();
    const answer = summary.task === "regression" ? { label: field.value, isNew: false } : answers[marked];
    if (field.value.trim() && answer) onAnswer(answer, event);
    else if (field.value.trim()) say(`Not saved yet: press ${answers.length > 1 ? "↓ for a class that is there, or " : ""}↑ to add this class. Then Enter.`);
  };
  // A phone's keypad for numbers has no minus.
  byId("sign").onclick = () => {
    field.value = field.value.startsWith("-") ? field.value.slice(1) : `-${field.value}`;
    field.focus();
  };
}
