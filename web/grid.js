// The grid of examples that the model takes for one class, to confirm many at once.

import { byId, make, moveFocus, offer, percent } from "./dom.js";
import { exclusively, giveLabel } from "./edits.js";
import { card } from "./example.js";
import { classOfKey, commandOf, keysOf } from "./keys.js";
import { watch } from "./seen.js";
import { Refused, ask, onSummary, summary } from "./server.js";

/** An address can hold only so many. */
const MOST_PASSED_OVER = 1000;

const select = byId("grid-class", HTMLSelectElement);
const cards = byId("grid-cards");
/** For each class, the examples that were unticked and confirmed so, which are not shown for it again. @type {Map<string, number[]>} */
const passedOver = new Map();
/** @type {Item[]} */
let items = [];
/** The class that `items` were fetched for, which the list may have moved on from. */
let shownClass = "";
/** These outlast a visit to another view. @type {Set<number>} */
let unticked = new Set();
/** Only the examples that have been in view are confirmed. @type {Set<number>} */
let seen = new Set();
let stopWatching = () => {};
let fittedAt = 0;

const ticked = () => items.filter(({ example }) => !unticked.has(example));
const confirmable = () => ticked().filter(({ example }) => seen.has(example));
/** Whether Enter only moves on, as all that was seen is unticked. */
const isAllUnticked = () => confirmable().length === 0 && items.some(({ example }) => seen.has(example));

function drawTicks() {
  items.forEach(({ example }, index) => (cards.children[index].ariaPressed = String(!unticked.has(example))));
  const confirm = byId("grid-confirm", HTMLButtonElement);
  confirm.replaceChildren(isAllUnticked() ? "Show others" : `Confirm ${confirmable().length}`, make("kbd", {}, "Enter"));
  confirm.disabled = byId("grid-toggle", HTMLButtonElement).disabled = items.length === 0;
  byId("grid-toggle").replaceChildren(ticked().length > 0 ? "Untick all" : "Tick all", make("kbd", {}, keysOf("a")));
}

/** @param {Item} item */
function tickable(item) {
  const element = card(item, item.guess && "label" in item.guess ? percent(item.guess.confidence) : "");
  element.onclick = () => {
    if (!unticked.delete(item.example)) unticked.add(item.example);
    drawTicks();
  };
  return element;
}

function toggleAll() {
  unticked = new Set(ticked().length > 0 ? items.map(({ example }) => example) : []);
  drawTicks();
}

/** @param {string} name @param {Item[]} shown */
function show(name, shown) {
  items = shown;
  shownClass = select.value = name;
  seen = new Set();
  const none = summary.has_model ? `The model takes no more examples for ${name}.` : "There is no model yet. Label examples of two classes first.";
  const elements = items.map(tickable);
  cards.replaceChildren(...(items.length > 0 ? elements : [make("p", { className: "empty" }, none)]));
  stopWatching();
  stopWatching = watch(elements, (element) => {
    seen.add(items[elements.findIndex((it) => it === element)].example);
    drawTicks();
  });
  drawTicks();
  if (document.activeElement === document.body) byId("grid").focus({ preventScroll: true });
}

function confirm() {
  if (confirmable().length === 0 && !isAllUnticked()) return;
  exclusively(async () => {
    const before = { name: shownClass, items, unticked: new Set(unticked), passedOver: passedOver.get(shownClass) ?? [] };
    const showAgain = async () => {
      unticked = before.unticked;
      passedOver.set(before.name, before.passedOver);
      show(before.name, before.items);
    };
    try {
      if (!isAllUnticked()) await giveLabel(confirmable(), shownClass, "confirmed", { view: "grid", show: showAgain });
    } catch (error) {
      // Another tab has labeled some of these, or changed the class. The ticks stay as they are.
      if (error instanceof Refused) await grid.open();
      throw error;
    }
    passedOver.set(shownClass, [...before.passedOver, ...unticked].slice(-MOST_PASSED_OVER));
    unticked = new Set();
    // These cards must not be confirmed again, even if fetching the next ones fails.
    stopWatching();
    seen = new Set();
    await grid.open();
    scrollTo(0, 0);
  });
}

/** @param {string} name */
function switchTo(name) {
  select.value = shownClass;
  exclusively(() => {
    select.value = name;
    if (name !== shownClass) unticked = new Set();
    return grid.open();
  }, "Not loaded");
}

/** @type {View} */
export const grid = {
  async open() {
    // A class that has been renamed keeps its place in the list.
    const [position, count] = [select.selectedIndex, select.length];
    const isRenamed = count === summary.classes.length && summary.classes.every(({ name }) => name !== select.value);
    offer(select, summary.classes.map(({ name }) => [name, name]));
    if (isRenamed) select.selectedIndex = position;
    const name = select.value;
    fittedAt = summary.fitted;
    show(name, (await ask("api/grid", { class: name, without: (passedOver.get(name) ?? []).join(",") })).items);
  },
  onKey(event) {
    const name = classOfKey(event);
    const isOnControl = event.target instanceof Element && event.target.closest("button:not(.card), a, summary");
    if (commandOf(event) === "a") toggleAll();
    else if (name) switchTo(name);
    else if (event.key === "Enter" && !isOnControl) confirm();
    else return moveFocus(cards, event);
    return true;
  },
};

select.onchange = () => switchTo(select.value);
byId("grid-confirm").onclick = confirm;
byId("grid-toggle").onclick = toggleAll;
onSummary(() => {
  if (!byId("grid").hidden && items.length === 0 && fittedAt !== summary.fitted) exclusively(grid.open, "Not loaded");
});
