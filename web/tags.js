// The tags that are ticked for the example on the screen. They are saved together, as one label.

import { summary } from "./server.js";

const NO_TAGS = "[]";

/** `null` until the user has touched a tag, so that Enter can still mean the guess. @type {Set<string> | null} */
let ticked = null;

export const isTagging = () => summary.task === "tags";

/** Starts on an example with the tags that it has, or with `null` if it is unlabeled. @param {string[] | null} tags */
export function beginWith(tags) {
  ticked = tags && new Set(tags);
}

/** Those of the tags that have not been renamed or removed since. @param {Iterable<string>} tags */
export const known = (tags) => [...tags].filter((tag) => summary.classes.some(({ name }) => name === tag));

export const tickedTags = () => ticked && known(ticked);

/** @param {string} tag */
export function toggle(tag) {
  ticked ??= new Set();
  if (!ticked.delete(tag)) ticked.add(tag);
}

/** The label of an item with one tag added or taken away. @param {Item} item @param {string} tag */
export function withToggled({ tags }, tag) {
  return JSON.stringify(tags?.includes(tag) ? tags.filter((own) => own !== tag) : [...(tags ?? []), tag]);
}

/** A label as the page shows it. @param {string} label */
export const inWords = (label) => (isTagging() && label === NO_TAGS ? "no tags" : label);
