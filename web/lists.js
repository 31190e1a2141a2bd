// The two lists of examples: the labels to review, and the results of a search.

import { byId, counted, make, moveFocus, offer } from "./dom.js";
import { exclusively, giveLabel } from "./edits.js";
import { card, guessWords } from "./example.js";
import { classOfKey, isTyping } from "./keys.js";
import { ask, summary } from "./server.js";
import { complain } from "./status.js";
import { inWords, isTagging, withToggled } from "./tags.js";

const TYPING_PAUSE = 200;
const PAGE_LENGTH = 24;

/** @param {Item} item */
function caption({ label, guess, is_skipped, is_suspect }) {
  const guessed = guess && (label === null || guessWords(guess)[0] !== inWords(label)) ? `${is_suspect ? "suspect: " : ""}${guessWords(guess)[0]}?` : "";
  return [make("strong", {}, inWords(label ?? (is_skipped ? "skipped" : ""))), make("span", { className: "faint" }, guessed)];
}

/** A list keeps its order while it is open, so that a changed label does not move under the user's eyes. */
class List {
  /** @type {Item[]} */
  items = [];
  /** The examples that follow, in the order that the list had when it was opened. @type {number[]} */
  rest = [];
  /** Counts the fresh starts, so that a slow answer to an earlier one is dropped. */
  starts = 0;

  /**
   * @param {"review" | "search"} name
   * @param {() => Promise<Page>} fetchPage
   * @param {() => string} nothing What to say of an empty list.
   */
  constructor(name, fetchPage, nothing) {
    this.name = name;
    this.fetchPage = fetchPage;
    this.nothing = nothing;
    this.cards = byId(`${name}-cards`);
    /** Shows an example whole, and calls `back` afterwards. @type {(example: number, back: () => Promise<void>) => void} */
    this.onVisit = () => {};
    byId(`${name}-more`).onclick = () => exclusively(() => this.showMore(), "Not loaded");
  }

  async open() {
    const start = (this.starts += 1);
    const { total, items, rest } = await this.fetchPage();
    if (start !== this.starts) return;
    this.cards.replaceChildren(...(total === 0 ? [make("p", { className: "empty" }, this.nothing())] : []));
    byId(`${this.name}-count`).textContent = total > 0 ? counted(total, "example") : "";
    this.items = [];
    this.append(items, rest);
  }

  async showMore() {
    const start = this.starts;
    const items = await ask("api/cards", { examples: this.rest.slice(0, PAGE_LENGTH).join(",") });
    if (start === this.starts) this.append(items, this.rest.slice(items.length));
  }

  /** @param {Item[]} items @param {number[]} rest */
  append(items, rest) {
    this.cards.append(...items.map((item, index) => this.card(item, this.items.length + index)));
    this.items.push(...items);
    this.rest = rest;
    byId(`${this.name}-more`).hidden = rest.length === 0;
  }

  /** @param {Item} item @param {number} position */
  card(item, position) {
    const element = card(item, ...caption(item));
    element.classList.toggle("is-suspect", item.is_suspect);
    element.onclick = () => this.onVisit(item.example, () => this.refresh(position));
    return element;
  }

  /** @param {number} position */
  async refresh(position) {
    const { label, tags, is_skipped } = await ask("api/item", { example: this.items[position].example });
    const item = this.items[position];
    Object.assign(item, { label, tags, is_skipped, is_suspect: item.is_suspect && label === item.label });
    const element = this.card(item, position);
    this.cards.children[position].replaceWith(element);
    element.focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const position = [...this.cards.children].findIndex((element) => element === document.activeElement);
    const label = event.key === "Delete" ? null : classOfKey(event);
    if ((position < 0 || label === undefined) && this.name === "search" && isTyping(event) && !" /?".includes(event.key)) beginSearch();
    if (position < 0 || label === undefined) return moveFocus(this.cards, event);
    const item = this.items[position];
    exclusively(() => giveLabel([item], label !== null && isTagging() ? withToggled(item, label) : label, "searched").finally(() => this.refresh(position)));
    return true;
  }
}

const filter = byId("review-filter", HTMLSelectElement);
const words = byId("words", HTMLInputElement);

/** Typing replaces the words of the last search. */
export function beginSearch() {
  words.focus();
  words.select();
}

function fetchReview() {
  /** @type {[string, string][]} */
  const classes = summary.classes.map(({ name }) => [`=${name}`, name]);
  offer(filter, [["all", "all labels"], ["skipped", "skipped examples"], ...classes]);
  if (filter.value === "skipped") return ask("api/skipped");
  return ask("api/review", filter.value === "all" ? {} : { class: filter.value.slice(1) });
}

async function fetchMatches() {
  words.placeholder = { texts: "Words in the text", images: "Part of a file name", rows: "A value in any column", sounds: "Part of a file name", series: "Part of a name" }[summary.kind];
  return words.value.trim() ? ask("api/search", { words: words.value }) : { total: 0, items: [], rest: [] };
}

export const review = new List("review", fetchReview, () => "There are none yet.");
export const search = new List("search", fetchMatches, () => (words.value.trim() ? "Nothing holds all of these words." : "Type to search."));

/** @param {List} list */
const reload = (list) => list.open().catch((error) => complain("Not loaded", error));
let pause = 0;
filter.onchange = () => reload(review);
words.oninput = () => {
  clearTimeout(pause);
  pause = window.setTimeout(() => reload(search), TYPING_PAUSE);
};
byId("search-form").onsubmit = async (event) => {
  event.preventDefault();
  clearTimeout(pause);
  await reload(search);
  search.cards.querySelector("button")?.focus();
};
