// The reasons for the model's guess, and its estimate over all the data.

import { byId, counted, make, redraw, rounded } from "./dom.js";
import { hasPictures } from "./example.js";
import { ask, onSummary } from "./server.js";
import { inWords } from "./tags.js";

/** In milliseconds. An estimate takes the server longer than a fit, so it is not fetched after every label. */
const ESTIMATE_PAUSE = 1500;
const MOST_SHARES = 12;
const EXCERPT_CHARS = 90;

/** Counts the requests for reasons. Only the answer to the latest is shown. */
let asked = 0;
/** The revision of the model whose estimate is shown, or on its way. */
let estimated = 0;
let isEstimating = false;

/** @param {string} name @param {string} figure */
const line = (name, figure) => make("li", {}, make("span", { dir: "auto" }, name), make("span", {}, figure));

/** @param {Item} item */
function similarLine({ example, id, text, label }) {
  const start = text && text.length > EXCERPT_CHARS ? `${text.slice(0, EXCERPT_CHARS)} …` : text;
  const entry = line(hasPictures() ? "" : (start ?? `id ${id}`), inWords(label ?? ""));
  if (hasPictures()) entry.firstElementChild?.append(make("img", { src: `picture?example=${example}`, alt: id }));
  return entry;
}

/** @param {Reasons} reasons */
function reasonParts({ class: name, effects, similar }) {
  const largest = Math.abs(effects[0]?.[1] ?? 0);
  const size = (/** @type {number} */ effect) => (name === null ? rounded(effect, largest) : `${Math.round(100 * effect)} points`);
  const lines = effects.map(([column, effect]) => line(column, `${effect < 0 ? "−" : "+"}${size(Math.abs(effect))}`));
  const subject = name === null ? "the guess" : `the chance of ${name}`;
  return [
    ...(lines.length ? [make("p", { className: "faint" }, `What moved ${subject} most`), make("ul", {}, ...lines)] : []),
    make("p", { className: "faint" }, "The labeled examples most like it"),
    make("ul", {}, ...similar.map(similarLine)),
  ];
}

/** Shows why an example has got its guess, or nothing if it has none. @param {Item | null} item */
export async function showReasons(item) {
  const request = (asked += 1);
  // The panel keeps its height meanwhile, so that the panels below it do not jump.
  byId("reason-lists").style.visibility = "hidden";
  /** A lost connection has its own banner. @type {Reasons | null} */
  const reasons = item?.guess ? await ask("api/reasons", { example: item.example }).catch(() => null) : null;
  if (request !== asked) return;
  // The fit that follows a label may have changed the server's guess, while the page keeps the one that it has shown.
  const isOfGuess = reasons && item?.guess && (!("label" in item.guess) || item.guess.label === reasons.class);
  byId("reasons").hidden = !reasons;
  byId("reason-lists").replaceChildren(...(reasons ? reasonParts(isOfGuess ? reasons : { ...reasons, effects: [] }) : []));
  byId("reason-lists").style.visibility = "";
}

/** @param {Estimates | { refusal: string }} answer */
function estimateParts(answer) {
  if ("refusal" in answer) return [make("p", { className: "faint" }, `Not yet: ${answer.refusal}.`)];
  const rows = answer.rows.toSorted((a, b) => b.estimate[0] - a.estimate[0]).slice(0, MOST_SHARES);
  const lines = rows.map(({ quantity, estimate }) => {
    const [value, lower, upper] = estimate.map((it) => (answer.are_shares ? `${Math.round(100 * it)}%` : rounded(it, estimate[2] - estimate[1])));
    return line(quantity, `${value} (${lower} to ${upper})`);
  });
  return [make("ul", {}, ...lines), make("p", { className: "faint" }, `With 90% intervals, from the guesses and ${counted(answer.labels, "label")} that the model did not choose.`)];
}

onSummary(async ({ fitted, is_fitting }) => {
  if (isEstimating || is_fitting || fitted === estimated) return;
  isEstimating = true;
  try {
    const answer = await ask("api/estimate");
    estimated = fitted;
    byId("totals").hidden = !answer;
    redraw(byId("total-lists"), answer, () => (answer ? estimateParts(answer) : []));
  } catch {
    // A lost connection has its own banner, and the next summary asks again.
  }
  setTimeout(() => (isEstimating = false), ESTIMATE_PAUSE);
});
