// What a key means. A letter is always typed, and is a command only with a modifier, so no word can run one.

import { summary } from "./server.js";

/** On a Mac, Option types letters like ü and ś, and Control is free. */
const IS_MAC = /Mac|iPhone|iPad/.test(navigator.platform);

/** The letter of a command, if its modifier is down. @param {KeyboardEvent} event */
export function commandOf(event) {
  // AltGr arrives as Control and Alt together, and types a letter.
  if (event.metaKey || event.altKey === IS_MAC || event.ctrlKey !== IS_MAC) return undefined;
  return (/^[a-z]$/i.test(event.key) ? event.key : /^Key([A-Z])$/.exec(event.code)?.[1])?.toLowerCase();
}

/** How the page shows the keys of a command. @param {string} letter */
export const keysOf = (letter) => `${IS_MAC ? "⌃" : "Alt+"}${letter.toUpperCase()}`;

/** @param {KeyboardEvent} event */
export const isUndo = (event) => event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;

/** Whether a key would put text into a field. An input method begins with "Process". @param {KeyboardEvent} event */
export function isTyping(event) {
  const isText = [...event.key].length === 1 || event.key === "Dead" || event.key === "Process";
  return isText && !event.metaKey && (!event.ctrlKey || event.altKey);
}

/** The class that a digit stands for. @param {KeyboardEvent} event */
export function classOfKey(event) {
  // On some keyboards the top row gives digits only with Shift. Its letters, like é, begin the names of classes.
  const digit = /^\d$/.test(event.key) ? event.key : /[\p{L}/?]/u.test(event.key) ? undefined : /^Digit(\d)$/.exec(event.code)?.[1];
  return summary.classes.find(({ key }) => key === digit)?.name;
}

for (const element of document.querySelectorAll("kbd[data-command]")) {
  element.textContent = keysOf(element.getAttribute("data-command") ?? "");
}
