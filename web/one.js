// The view of one example at a time: the next that the model wants, or one that was opened from a list.

import { showReasons } from "./answers.js";
import * as chooser from "./chooser.js";
import { byId, counted, make } from "./dom.js";
import { addClass, exclusively, giveLabel, isBusy } from "./edits.js";
import { guessWords, hasPictures, loadAhead, whole } from "./example.js";
import { commandOf } from "./keys.js";
import { player, replay } from "./player.js";
import { DWELL } from "./seen.js";
import { Refused, ask, onSummary, post, summary } from "./server.js";
import { say } from "./status.js";
import { beginWith, inWords, isTagging, known, tickedTags, toggle } from "./tags.js";

/** How far each key scrolls a long example, in heights of its box. */
const SCROLLING = new Map([["ArrowDown", 0.15], ["ArrowUp", -0.15], ["PageDown", 0.9], ["PageUp", -0.9], [" ", 0.9], ["End", 1e6], ["Home", -1e6]]);

/** @type {Item | null} */
let current = null;
let shownAt = 0;
/** The revision of the model whose guess is shown, and since when there has been a guess to accept. */
let guessRevision = 0;
let acceptableAt = 0;
/** Set while the example is from a list, to go back to that. @type {(() => Promise<void>) | null} */
let goBack = null;

/** @param {Item | null} item */
async function show(item) {
  /** @type {HTMLElement[]} */
  const content = item ? [await whole(item), make("p", { className: "id faint" }, hasPictures() ? item.id : `id ${item.id}`)] : [];
  if (item && summary.kind === "sounds") content.splice(1, 0, player(item.example));
  current = item;
  beginWith(item?.tags ?? null);
  shownAt = acceptableAt = performance.now();
  guessRevision = summary.fitted;
  byId("example").replaceChildren(...content);
  byId("example").dataset.id = item?.id ?? "";
  byId("example").hidden = byId("answer").hidden = !item;
  byId("finished").hidden = Boolean(item);
  byId("finished").textContent = `No example is left to label${summary.skipped ? `, but for ${counted(summary.skipped, "skipped one")} in Review` : ""}. Train when you are ready.`;
  byId("back").hidden = !goBack;
  byId("skip").hidden = Boolean(goBack);
  byId("unlabel").hidden = !item || item.label === null;
  drawGuess();
  showReasons(item);
  chooser.settleFocus();
  keepDraft(chooser.field.value);
}

/** The tags of the guess, unless one has been renamed since. */
function guessedTags() {
  const tags = current?.guess && "tags" in current.guess ? current.guess.tags : null;
  return tags && known(tags).length === tags.length ? tags : null;
}

/** The class of the guess, unless it has been renamed since. For tags, their list as JSON. */
function guessedClass() {
  if (isTagging()) return guessedTags() && JSON.stringify(guessedTags());
  const label = current?.guess && "label" in current.guess ? current.guess.label : null;
  return summary.classes.some((known) => known.name === label) ? label : null;
}

function drawGuess() {
  const label = current?.label == null ? [] : ["Labeled ", make("strong", {}, inWords(current.label)), ". "];
  const guess = current?.guess && (guessedClass() !== null || "value" in current.guess) ? guessWords(current.guess) : null;
  const words = guess
    ? ["The model guesses ", make("strong", {}, guess[0]), make("span", { className: "faint" }, ` · ${guess[1]}`)]
    : [make("span", { className: "faint" }, whyNoGuess())];
  byId("guess").replaceChildren(...label, ...words);
  byId("accept").hidden = guessedClass() === null && !tickedTags();
  byId("accept-word").textContent = tickedTags() ? "Save" : "Accept";
  byId("no-tags").hidden = !isTagging();
  drawChooser();
}

function drawChooser() {
  const label = guessedClass();
  chooser.draw(label === null ? [] : (guessedTags() ?? [label]));
}

function whyNoGuess() {
  if (summary.has_model || summary.trouble) return "The model has no guess for this one.";
  if (summary.featured === 0) return "The model is getting ready. You can label already.";
  if (isTagging()) return "The model starts guessing after two different labels.";
  return summary.task === "regression" ? "The model starts guessing after five labels." : "The model starts guessing once two classes have a label.";
}

/** The fit that follows a label ends a moment after the next example has appeared. Once a guess can be accepted, it stays. */
async function refreshGuess() {
  const item = current;
  const mayChange = () => current === item && (guessedClass() === null || performance.now() - shownAt < DWELL);
  if (!item || guessRevision === summary.fitted || !mayChange()) return;
  guessRevision = summary.fitted;
  const { guess } = await ask("api/item", { example: item.example });
  if (!mayChange()) return;
  const before = guessedClass();
  item.guess = guess;
  if (guessedClass() !== before) acceptableAt = performance.now();
  drawGuess();
  showReasons(item);
}

/** What has been typed for an example outlasts a reload. @param {string} text */
function keepDraft(text) {
  if (text && current) sessionStorage.draft = JSON.stringify({ session: summary.session, example: current.example, id: current.id, label: current.label, text });
  else sessionStorage.removeItem("draft");
}

/**
 * @param {chooser.Answer | "skip" | "unlabel"} answer
 * @param {Event} event
 * @param {number} [since] When what it answers appeared.
 */
function give(answer, event, since = shownAt) {
  const item = current;
  const typed = chooser.field.value;
  // Whoever began to type after the example had appeared is not pressing a key twice.
  const isTypedForIt = typed !== "" && chooser.typedAt > shownAt && event.type === "submit";
  if (!item) return;
  if (isBusy || (event.timeStamp - since < DWELL && !isTypedForIt)) {
    if (typed && event.type === "submit") chooser.field.select();
    if (!isBusy) say(`Not saved: ${item.id} had only just appeared. Answer again.`);
    return;
  }
  // The field is emptied at once, so that what is typed while this is saved goes to the next example whole.
  // An empty one is left alone: drawing it again would hold the next example back by a frame.
  if (typed) chooser.setTyped("");
  keepDraft(typed);
  exclusively(async () => {
    try {
      const label = typeof answer === "string" ? null : answer.isNew ? await addClass(answer.label) : answer.label;
      /** @type {import("./edits.js").Scene | undefined} */
      const scene = goBack ? undefined : { view: "one", show: () => visit(item.example, null) };
      const { next } = await giveLabel([item], label, answer === "skip" ? "skipped" : goBack ? "searched" : "model", scene);
      keepDraft("");
      await (goBack ? goBack() : show(next));
    } catch (error) {
      // If another tab has labeled this example, there is no use in staying on it.
      const now = error instanceof Refused ? await ask("api/item", { example: item.example }) : item;
      if (now.label !== item.label) await (goBack ? show(now) : one.open());
      else if (current === item) chooser.setTyped(typed);
      throw error;
    }
  });
}

/** @param {string[]} tags @param {Event} event */
const giveTags = (tags, event) => give({ label: JSON.stringify(tags), isNew: false }, event);

/** Ticks a tag or unticks it. Nothing is saved until Enter. @param {chooser.Answer} answer */
function tick({ label, isNew }) {
  if (isBusy || !current) return;
  chooser.setTyped("");
  /** @param {string} tag */
  const apply = (tag) => {
    toggle(tag);
    drawGuess();
    chooser.settleFocus();
  };
  if (isNew) exclusively(() => addClass(label).then(apply));
  else apply(label);
}

/** @param {Event} event */
function accept(event) {
  const [ticked, label] = [tickedTags(), guessedClass()];
  if (ticked) giveTags(ticked, event);
  else if (label !== null) give({ label, isNew: false }, event, acceptableAt);
}

/**
 * Shows one example whole. With `back`, an answer leads there and not to the next example.
 * @param {number} example
 * @param {(() => Promise<void>) | null} back
 */
export async function visit(example, back) {
  goBack = back;
  const item = await ask("api/item", { example });
  if (example !== current?.example) chooser.setTyped("");
  await show(item);
}

/** Goes back to the example that something was typed for before the page was loaded again. Returns whether it did. */
async function restoreDraft() {
  const draft = current ? null : JSON.parse(sessionStorage.draft ?? "null");
  if (!draft) return false;
  const item = draft.session === summary.session ? await ask("api/item", { example: draft.example }) : null;
  if (!item) say(`The data has changed. You had typed “${draft.text}” for ${draft.id}; Search shows whether that was saved.`);
  else if (item.label !== draft.label) say(`✓ Saved ${item.id} as ${item.label}, in ${summary.file}`);
  if (!item || item.label !== draft.label) return false;
  await show(item);
  chooser.setTyped(draft.text);
  return true;
}

/** @type {View} */
export const one = {
  async open() {
    goBack = null;
    if (await restoreDraft()) return;
    const { next } = await post("next", { wantsNext: true });
    if (current && next?.example !== current.example) chooser.setTyped("");
    await show(next);
  },
  onKey(event) {
    const content = byId("example").querySelector(".content");
    const isOnControl = event.target instanceof Element && event.target.closest("button, a, summary, audio");
    const scrolling = SCROLLING.get(event.key);
    if ((commandOf(event) === "s" || event.key === "ArrowRight") && !goBack) give("skip", event);
    else if (summary.kind === "sounds" && event.key === " " && !isOnControl && !chooser.field.value) replay();
    else if (commandOf(event) === "n" && isTagging()) giveTags([], event);
    else if (commandOf(event)) return false;
    else if (event.key === "Enter" && !isOnControl && !chooser.field.value) accept(event);
    else if (event.key === "Delete" && current?.label != null) give("unlabel", event);
    else if (event.key === "Escape" && goBack) exclusively(goBack);
    else if (scrolling && content && !isOnControl && !chooser.field.value) content.scrollBy(0, scrolling * content.clientHeight);
    else return chooser.onKey(event);
    return true;
  },
};

chooser.listen((answer, event) => (isTagging() ? tick(answer) : give(answer, event)));
chooser.field.addEventListener("input", () => isBusy || keepDraft(chooser.field.value));
byId("accept").onclick = accept;
byId("no-tags").onclick = (event) => giveTags([], event);
byId("skip").onclick = (event) => give("skip", event);
byId("unlabel").onclick = (event) => give("unlabel", event);
byId("back").onclick = () => goBack && exclusively(goBack);
onSummary(() => {
  if (byId("one").hidden) return;
  if (hasPictures() && !summary.is_fitting) loadAhead(summary.upcoming);
  if (current?.guess && guessedClass() !== null) drawChooser();
  else drawGuess();
  // A lost connection has its own banner.
  refreshGuess().catch(() => {});
});
