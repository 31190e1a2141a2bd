// An example on the screen: whole, or as a card in a grid.

import { make, percent, rounded } from "./dom.js";
import { summary } from "./server.js";
import { inWords } from "./tags.js";

/** A picture of up to this many pixels a side is enlarged without blurring. */
const TINY_SIDE = 64;
const MOST_LOADED_AHEAD = 12;

/** @type {Map<number, HTMLImageElement>} */
const loadedAhead = new Map();

/** @param {number} example @param {boolean} isLarge */
function picture(example, isLarge) {
  const image = make("img", { className: "content", src: `picture?example=${example}${isLarge ? "&large" : ""}` });
  image.onload = () => image.classList.toggle("is-tiny", Math.max(image.naturalWidth, image.naturalHeight) <= TINY_SIDE);
  return image;
}

/** Starts loading the pictures that are likely to be shown next. @param {number[]} examples */
export function loadAhead(examples) {
  for (const example of examples.filter((example) => !loadedAhead.has(example))) loadedAhead.set(example, picture(example, true));
  for (const example of [...loadedAhead.keys()].slice(0, -MOST_LOADED_AHEAD)) loadedAhead.delete(example);
}

/** @param {Item} item */
function textOrCells({ text, cells, is_cut }) {
  if (text !== null) {
    // Scraped texts often have this in place of line breaks.
    return make("p", { className: "content", dir: "auto" }, (text.replaceAll("<br />", "\n") || "(an empty text)") + (is_cut ? " …" : ""));
  }
  const shown = is_cut ? [...cells, ["…", ""]] : cells;
  const pairs = shown.map(([name, cell]) => make("div", {}, make("dt", {}, name), make("dd", { dir: "auto" }, cell || "–")));
  return make("dl", { className: "content" }, ...pairs);
}

/** Whether an example is shown as a picture. A series or a sound is drawn as a chart. */
export const hasPictures = () => summary.kind !== "texts" && summary.kind !== "rows";

/** It returns once the example can be drawn at once. @param {Item} item */
export async function whole(item) {
  if (!hasPictures()) return Object.assign(textOrCells(item), { tabIndex: 0 });
  const ahead = loadedAhead.get(item.example);
  const image = ahead && (!ahead.complete || ahead.naturalWidth > 0) ? ahead : picture(item.example, true);
  image.alt = item.id;
  if (!image.complete) await new Promise((resolve) => ["load", "error"].forEach((end) => image.addEventListener(end, resolve)));
  return image.naturalWidth > 0 ? image : make("p", { className: "content" }, "This picture cannot be read. Skip it.");
}

/** @param {Item} item @param {...(Node | string)} caption */
export function card(item, ...caption) {
  const content = hasPictures() ? Object.assign(picture(item.example, false), { alt: item.id }) : textOrCells(item);
  return make("button", { className: "card", title: item.id }, content, make("span", { className: "caption" }, ...caption));
}

/** A number as the user would type it. @param {string} number */
const asInData = (number) => (summary.has_decimal_comma ? number.replace(".", ",") : number);

/** The guess, and how sure the model is of it. @param {Guess} guess */
export function guessWords(guess) {
  if ("label" in guess) return [inWords(guess.label), `${percent(guess.confidence)} sure`];
  const [value, lower, upper] = [guess.value, guess.lower, guess.upper].map((it) => asInData(rounded(it, guess.upper - guess.value)));
  return [value, `roughly ${lower} to ${upper}`];
}
