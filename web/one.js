// The view of one example at a time: the next that the model wants, or one that was opened from a list.

import * as chooser from "./chooser.js";
import { byId, counted, make } from "./dom.js";
import { addClass, exclusively, giveLabel } from "./edits.js";
import { guessWords, loadAhead, whole } from "./example.js";
import { Refused, ask, onSummary, post, summary } from "./server.js";

/** A guess is replaced only within this many milliseconds. After that the user may be about to accept the old one. */
const GUESS_SETTLES = 300;

/** @type {Item | null} */
let current = null;
let shownAt = 0;
let guessedAt = 0;
/** Set while the example is from a list, to go back to that. @type {(() => Promise<void>) | null} */
let goBack = null;

/** @param {Item | null} item */
async function show(item) {
  const content = item ? [await whole(item), make("p", { className: "id faint" }, summary.kind === "images" ? item.id : `id ${item.id}`)] : [];
  [current, shownAt, guessedAt] = [item, performance.now(), summary.fitted];
  byId("example").replaceChildren(...content);
  byId("example").dataset.id = item?.id ?? "";
  byId("answer").hidden = !item;
  byId("finished").hidden = Boolean(item);
  byId("finished").textContent = `No example is left to label${summary.skipped ? `, but for ${counted(summary.skipped, "skipped one")} in Review` : ""}. Train when you are ready.`;
  byId("back").hidden = !goBack;
  byId("skip").hidden = Boolean(goBack);
  byId("unlabel").hidden = !item || item.label === null;
  drawGuess();
  chooser.reset();
}

/** The class of the guess, unless it has been renamed since. */
function guessedClass() {
  const label = current?.guess && "label" in current.guess ? current.guess.label : null;
  return summary.classes.some((known) => known.name === label) ? label : null;
}

function drawGuess() {
  const label = current?.label == null ? [] : ["Labeled ", make("strong", {}, current.label), ". "];
  const guess = current?.guess && (guessedClass() !== null || "value" in current.guess) ? guessWords(current.guess) : null;
  const words = guess
    ? ["The model guesses ", make("strong", {}, guess[0]), make("span", { className: "faint" }, ` · ${guess[1]}`)]
    : [make("span", { className: "faint" }, whyNoGuess())];
  byId("guess").replaceChildren(...label, ...words);
  byId("accept").hidden = guessedClass() === null;
  chooser.draw(guessedClass());
}

function whyNoGuess() {
  if (summary.has_model || summary.trouble) return "The model has no guess for this one.";
  if (summary.featured === 0) return "The model is getting ready. You can label already.";
  return summary.task === "regression" ? "The model starts guessing after five labels." : "The model starts guessing once two classes have a label.";
}

/** The fit that follows a label ends a moment after the next example has appeared. */
async function refreshGuess() {
  const item = current;
  const mayChange = () => current === item && (byId("accept").hidden || performance.now() - shownAt < GUESS_SETTLES);
  if (!item || guessedAt === summary.fitted || !mayChange()) return;
  guessedAt = summary.fitted;
  const { guess } = await ask("api/item", { example: item.example });
  if (mayChange()) item.guess = guess;
  drawGuess();
}

/** @param {chooser.Answer | null} answer @param {boolean} [skips] */
function give(answer, skips = false) {
  const item = current;
  if (!item) return;
  exclusively(async () => {
    const label = answer?.isNew ? await addClass(answer.label) : (answer?.label ?? null);
    try {
      const { next } = await giveLabel([item], label, skips ? "skipped" : goBack ? "searched" : "model", !goBack);
      await (goBack ? goBack() : show(next));
    } catch (error) {
      // If another tab has labeled this example, there is no use in staying on it.
      const now = error instanceof Refused ? await ask("api/item", { example: item.example }) : item;
      if (now.label !== item.label) await (goBack ? show(now) : one.open());
      throw error;
    }
  });
}

function accept() {
  const label = guessedClass();
  if (label !== null) give({ label, isNew: false });
}

/**
 * Shows one example whole. With `back`, an answer leads there and not to the next example.
 * @param {number} example
 * @param {(() => Promise<void>) | null} back
 */
export async function visit(example, back) {
  goBack = back;
  await show(await ask("api/item", { example }));
}

/** @type {View} */
export const one = {
  async open() {
    goBack = null;
    await show((await post("next", { wantsNext: true })).next);
  },
  onKey(event) {
    const key = event.key.toLowerCase();
    if (key === "enter" && !(event.target instanceof Element && event.target.closest("button, a, summary"))) accept();
    else if ((key === "s" || key === "arrowright") && !goBack) give(null, true);
    else if (key === "delete" && current?.label != null) give(null);
    else if (key === "escape" && goBack) exclusively(goBack);
    else return chooser.onKey(event);
    return true;
  },
};

chooser.listen(give);
byId("accept").onclick = accept;
byId("skip").onclick = () => give(null, true);
byId("unlabel").onclick = () => give(null);
byId("back").onclick = () => goBack && exclusively(goBack);
onSummary(() => {
  if (byId("one").hidden) return;
  if (summary.kind === "images" && !summary.is_fitting) loadAhead(summary.upcoming);
  if (current?.guess && guessedClass() !== null) chooser.draw(guessedClass());
  else drawGuess();
  // A lost connection has its own banner.
  refreshGuess().catch(() => {});
});
