// The labeling page: it starts the views, switches between them, and hands out the keys.

import "./sidebar.js";
import { passesOn } from "./chooser.js";
import { dialog, openClasses } from "./classes.js";
import { byId, counted } from "./dom.js";
import { exclusively, settleVanished, undo } from "./edits.js";
import { grid } from "./grid.js";
import { commandOf, isUndo } from "./keys.js";
import { beginSearch, review, search } from "./lists.js";
import { one, visit } from "./one.js";
import { pause } from "./player.js";
import { onSummary, post, start, summary } from "./server.js";

/** @type {View} */
const welcome = {
  async open() {
    byId("unit").textContent = { images: "picture", texts: "text", rows: "row", sounds: "sound", series: "series" }[summary.kind];
  },
  onKey(event) {
    const id = { 1: "choose-classes", 2: "choose-numbers", 3: "choose-tags" }[event.key];
    if (id) byId(id).click();
    return Boolean(id);
  },
};

const VIEWS = { welcome, one, grid, review, search };
/** @typedef {keyof typeof VIEWS} ViewName */

/** The view that the header marks, and the one on the screen. They differ while an example of a list is open. @type {ViewName[]} */
let [chosen, visible] = ["one", "one"];

/** @param {ViewName} name */
function display(name) {
  visible = name;
  if (name !== "one") pause();
  Object.keys(VIEWS).forEach((id) => (byId(id).hidden = id !== name));
  document.querySelectorAll("nav button").forEach((button) => (button.ariaCurrent = button.getAttribute("data-view") === chosen ? "page" : null));
  byId(name).focus({ preventScroll: true });
}

/** @param {ViewName} name */
async function open(name) {
  chosen = summary.task === null ? "welcome" : name === "grid" && summary.task !== "classification" ? "one" : name;
  display(chosen);
  if (chosen === "search") beginSearch();
  await VIEWS[chosen].open();
}

/** @param {ViewName} name */
const go = (name) => exclusively(() => open(name), "Not loaded");

/** @param {Task} task */
const chooseTask = (task) => exclusively(() => post("edit", { edit: { action: "choose_task", task } }).then(() => open("one")));

function undoLast() {
  exclusively(async () => {
    const scene = await undo();
    if (scene) display((chosen = scene.view));
    await (scene ? scene.show() : open(chosen));
  }, "Not undone");
}

function train() {
  if (byId("train", HTMLButtonElement).disabled) return;
  // A browser opens a tab only just after a key or a click. So it opens now, and shows the progress until the report is there.
  exclusively(() => post("train").then(() => window.open("report", "_blank")), "Not trained");
}

/** By the letter that goes with the modifier. @type {Map<string | undefined, () => void>} */
const COMMANDS = new Map([
  ["l", () => go("one")],
  ["g", () => go("grid")],
  ["r", () => go("review")],
  ["u", undoLast],
  ["c", openClasses],
  ["t", train],
]);
/** No answer begins with one of these signs. @type {Map<string, () => void>} */
const SIGNS = new Map([
  ["/", () => go("search")],
  ["?", () => byId("help", HTMLDialogElement).showModal()],
]);

/** Returns whether the key was used. @param {KeyboardEvent} event */
function onKey(event) {
  if (document.querySelector("dialog[open]") || event.isComposing) return false;
  const letter = commandOf(event);
  const isInField = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isInField && event.key === "Escape") byId(visible).focus({ preventScroll: true });
  else if (isInField && !letter && !passesOn(event)) return event.repeat && event.key === "Enter";
  // A key that is held down may move and scroll, but would label examples unseen.
  const moves = /^(Arrow|Page)/.test(event.key) && !(visible === "one" && event.key === "ArrowRight");
  if (event.repeat && !moves) return event.key === "Enter";
  // Other combinations belong to the browser. AltGr arrives as Control and Alt together.
  const isPlain = !event.metaKey && event.ctrlKey === event.altKey;
  if ((letter || isPlain) && VIEWS[visible].onKey(event)) return true;
  const isInText = document.activeElement instanceof HTMLInputElement && document.activeElement.value !== "";
  const command = isUndo(event) ? undoLast : letter ? COMMANDS.get(letter) : isPlain && !isInText ? SIGNS.get(event.key) : undefined;
  command?.();
  return command !== undefined;
}

for (const list of [review, search]) {
  list.onVisit = (example, refresh) => {
    const back = () => (display(chosen), refresh());
    exclusively(() => (display("one"), visit(example, back)), "Not loaded");
  };
}
for (const name of /** @type {ViewName[]} */ (Object.keys(VIEWS))) {
  document.querySelector(`[data-view=${name}]`)?.addEventListener("click", () => go(name));
}
byId("choose-classes").onclick = () => chooseTask("classification");
byId("choose-numbers").onclick = () => chooseTask("regression");
byId("choose-tags").onclick = () => chooseTask("tags");
byId("undo").onclick = undoLast;
byId("restore-vanished").onclick = () => exclusively(() => settleVanished(true).then(() => open(chosen)));
byId("drop-vanished").onclick = () => exclusively(() => settleVanished(false));
byId("train").onclick = train;
byId("show-help").onclick = () => byId("help", HTMLDialogElement).showModal();
dialog.onclose = () => go(chosen);
// After a click, Enter must do what the page says that it does, and not press that button again.
document.addEventListener("click", (event) => {
  const isOnButton = event.target instanceof Element && event.target.closest("button:not(.card)") === document.activeElement;
  if (event.detail > 0 && isOnButton && !document.querySelector("dialog[open]")) byId(visible).focus({ preventScroll: true });
});

onSummary(() => {
  byId("data-name").textContent = summary.data;
  document.title = `${summary.data} · scant label`;
  document.body.classList.add(`of-${summary.kind}`);
  document.querySelector("[data-view=grid]")?.toggleAttribute("hidden", summary.task === "regression" || summary.task === "tags");
  const { file, file_problem, vanished } = summary;
  Object.assign(byId("file-problem"), { hidden: !file_problem, textContent: `Nothing can be saved until the label file is mended. ${file_problem}.` });
  byId("vanished").hidden = vanished === 0;
  byId("vanished").children[0].textContent = `Another program has saved ${file} without ${counted(vanished, "label")} that it had.`;
  if (chosen === "welcome" && summary.task !== null) go("one");
});

// The server has put the token into a cookie, so it need not stay on the screen.
history.replaceState(null, "", location.pathname);
await start();
document.addEventListener("keydown", (event) => onKey(event) && event.preventDefault());
await go("one");
