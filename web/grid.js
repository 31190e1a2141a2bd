// The grid of examples that the model takes for one class, to confirm many at once.

import { classOfKey } from "./chooser.js";
import { byId, make, moveFocus, offer, percent } from "./dom.js";
import { exclusively, giveLabel } from "./edits.js";
import { card } from "./example.js";
import { ask, onSummary, summary } from "./server.js";

/** An address can hold only so many. */
const MOST_PASSED_OVER = 1000;

const select = byId("grid-class", HTMLSelectElement);
const cards = byId("grid-cards");
/** For each class, the examples that were unticked, which are not shown for it again. @type {Map<string, number[]>} */
const passedOver = new Map();
/** @type {Item[]} */
let items = [];
/** The class that `items` were fetched for, which the list may have moved on from. */
let shownClass = "";
let fittedAt = 0;

const ticked = () => items.filter((_, index) => cards.children[index].ariaPressed === "true");

function drawButtons() {
  const confirm = byId("grid-confirm", HTMLButtonElement);
  confirm.replaceChildren(ticked().length > 0 || items.length === 0 ? `Confirm ${ticked().length}` : "Show others", make("kbd", {}, "Enter"));
  confirm.disabled = byId("grid-toggle", HTMLButtonElement).disabled = items.length === 0;
  byId("grid-toggle").replaceChildren(ticked().length > 0 ? "Untick all" : "Tick all", make("kbd", {}, "A"));
}

/** @param {Item} item */
function tickable(item) {
  const element = card(item, item.guess && "label" in item.guess ? percent(item.guess.confidence) : "");
  element.ariaPressed = "true";
  element.onclick = () => {
    element.ariaPressed = String(element.ariaPressed !== "true");
    drawButtons();
  };
  return element;
}

function toggleAll() {
  const pressed = String(ticked().length === 0);
  cards.querySelectorAll("button").forEach((element) => (element.ariaPressed = pressed));
  drawButtons();
}

function confirm() {
  exclusively(async () => {
    const chosen = ticked();
    const others = items.filter((item) => !chosen.includes(item)).map((item) => item.example);
    if (chosen.length > 0) await giveLabel(chosen, shownClass, "confirmed");
    passedOver.set(shownClass, [...(passedOver.get(shownClass) ?? []), ...others].slice(-MOST_PASSED_OVER));
    await grid.open();
    scrollTo(0, 0);
  });
}

/** @type {View} */
export const grid = {
  async open() {
    offer(select, summary.classes.map(({ name }) => [name, name]));
    const name = select.value;
    fittedAt = summary.fitted;
    const page = await ask("api/grid", { class: name, without: (passedOver.get(name) ?? []).join(",") });
    if (name !== select.value) return grid.open();
    [items, shownClass] = [page.items, name];
    const none = summary.has_model ? `The model takes no more examples for ${name}.` : "There is no model yet. Label examples of two classes first.";
    cards.replaceChildren(...(items.length > 0 ? items.map(tickable) : [make("p", { className: "empty" }, none)]));
    drawButtons();
    if (document.activeElement === document.body) byId("grid").focus({ preventScroll: true });
  },
  onKey(event) {
    const name = classOfKey(event);
    const isOnControl = event.target instanceof Element && event.target.closest("button:not(.card), a, summary");
    if (name) {
      select.value = name;
      exclusively(grid.open, "Not loaded");
    } else if (event.key === "Enter" && !isOnControl) confirm();
    else if (event.key.toLowerCase() === "a") toggleAll();
    else return moveFocus(cards, event);
    return true;
  },
};

select.onchange = () => exclusively(grid.open, "Not loaded");
byId("grid-confirm").onclick = confirm;
byId("grid-toggle").onclick = toggleAll;
onSummary(() => {
  if (!byId("grid").hidden && items.length === 0 && fittedAt !== summary.fitted) exclusively(grid.open, "Not loaded");
});
