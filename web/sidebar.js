// The score, the counts by class, and training.

import { byId, counted, make, redraw, rounded } from "./dom.js";
import { onSummary } from "./server.js";
import { showStep } from "./status.js";

const TRENDS = {
  rising: "More labels still help.",
  flat: "More labels have stopped helping this quick model.",
  unclear: "It is not yet clear whether more labels help.",
};
const CHART = { width: 280, height: 96, left: 42, bottom: 76, top: 8 };

/** @param {Score} of @param {number} value */
const inUnits = (of, value) => (of.metric !== "rmse" ? `${Math.round(100 * value)}%` : rounded(value, of.standard_error));

/** @param {Score} score */
const meaning = (score) => ({ accuracy: "right", micro_f1: "F1", rmse: "typical error (RMSE)" })[score.metric];

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  element.append(...children);
  return element;
}

/** The score against the number of labels. Its axis reaches the baseline, so that noise does not look like progress. @param {Standing} standing */
function chart(standing) {
  const { width, height, left, bottom, top } = CHART;
  const [most] = standing.curve[standing.curve.length - 1];
  const scores = [...standing.curve.map(([, score]) => score), standing.baseline, standing.metric === "rmse" ? 0 : 1];
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const y = (/** @type {number} */ score) => bottom - ((bottom - top) * (score - low)) / (high - low || 1);
  const points = standing.curve.map(([labels, score]) => [left + ((width - left - 4) * labels) / most, y(score)]);
  const description = standing.curve.map(([labels, score]) => `${inUnits(standing, score)} with ${labels} labels`).join(", ");
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    ...[low, high].flatMap((score) => [
      shape("line", { x1: left, x2: width, y1: y(score), y2: y(score) }),
      shape("text", { x: left - 6, y: y(score) + 4, "text-anchor": "end" }, inUnits(standing, score)),
    ]),
    shape("polyline", { points: points.join(" ") }),
    ...points.map(([cx, cy]) => shape("circle", { cx, cy, r: 3 })),
    shape("text", { x: left, y: height - 4 }, "0"),
    shape("text", { x: width, y: height - 4, "text-anchor": "end" }, counted(most, "label")),
  );
}

/** @param {Standing | null} standing */
function standingParts(standing) {
  if (!standing) {
    return [make("p", { className: "faint" }, "One example in five is picked at random, to score the model on. The score appears after five of those.")];
  }
  const trivial = { accuracy: "The commonest class", micro_f1: "Always giving the commonest tags", rmse: "The mean" }[standing.metric];
  return [
    make("p", { className: "score" }, inUnits(standing, standing.score), make("span", {}, ` ± ${inUnits(standing, standing.standard_error)} ${meaning(standing)}`)),
    make("p", { className: "faint" }, `On ${counted(standing.scored, "label")} that the model did not choose. ${trivial} scores ${inUnits(standing, standing.baseline)}.`),
    chart(standing),
    make("p", { className: standing.trend }, TRENDS[standing.trend]),
  ];
}

/** @param {Summary} summary */
function countParts({ classes, skipped, labeled, examples }) {
  const most = Math.max(1, ...classes.map(({ count }) => count));
  /** @param {string} name @param {number} count @param {string} [className] */
  const line = (name, count, className = "") => make("li", { className }, make("span", {}, name), make("span", {}, count.toLocaleString("en")));
  const lines = classes.map(({ name, count }) => line(name, count));
  lines.forEach((element, index) => element.style.setProperty("--share", `${(100 * classes[index].count) / most}%`));
  return [...lines, ...(skipped ? [line("skipped", skipped, "faint")] : []), line("unlabeled", Math.max(examples - labeled - skipped, 0), "faint")];
}

/** @param {Summary} summary */
function trainingParts({ training: { run, labels, held_out, error, has_report, has_predictions }, has_model }) {
  /** @param {string} href @param {string} text */
  const link = (href, text) => make("p", {}, make("a", href === "report" ? { href, target: "_blank" } : { href, download: "" }, text));
  const score = held_out ? ` Held out, the hard picks included: ${inUnits(held_out, held_out.score)} ${meaning(held_out)}.` : "";
  const parts = [
    error && make("p", { className: "banner bad" }, `Training failed: ${error}`),
    run ? make("p", {}, "Saved ", make("strong", {}, run), `, from ${counted(labels, "label")}.${score}`)
      : make("p", { className: "faint" }, "The model on this page is a quick one. Training fits the full one, and saves it."),
    has_report && link("report", "Open the report"),
    has_predictions && link("predictions.csv", "Download its predictions"),
    has_model && link("guesses.csv", "Download the quick model’s guesses"),
  ];
  return parts.filter((part) => part instanceof Node);
}

/** Fills a box that unfolds, or hides it. @param {string} id @param {string} title @param {string[]} lines */
function showList(id, title, lines) {
  const [heading, list] = byId(id).children;
  byId(id).hidden = lines.length === 0;
  redraw(heading, title, () => [title]);
  redraw(list, lines, () => lines.map((line) => make("li", {}, line)));
}

onSummary((summary) => {
  const { standing, training, warnings, trouble } = summary;
  const remark = summary.featured > 0 ? `The model uses ${counted(summary.featured, "example")} so far.` : "Until then, examples come at random.";
  showStep(byId("preparing"), training.step ? null : summary.preparing, remark);
  showStep(byId("training-step"), training.step);
  Object.assign(byId("trouble"), { hidden: !trouble, textContent: `The model cannot learn here: ${trouble}. Your labels are still saved.` });
  redraw(byId("standing"), standing, () => standingParts(standing));
  byId("label-count").textContent = counted(summary.labeled, "label");
  byId("show-classes").hidden = summary.task === null || summary.task === "regression";
  redraw(byId("counts"), [summary.classes, summary.skipped, summary.labeled, summary.examples], () => countParts(summary));
  redraw(byId("training"), [{ ...training, step: null }, summary.has_model], () => trainingParts(summary));
  byId("train", HTMLButtonElement).disabled = Boolean(training.step) || summary.labeled < 2;
  showList("warnings", `${counted(warnings.length, "warning")} about the data`, warnings);
  showList("unreadable", "Files that cannot be read, and are left out", summary.unreadable);
});
