// Telling the user what has been saved, what has not, and how far long work has come.

import { byId } from "./dom.js";
import { Offline } from "./server.js";

/** In milliseconds. */
const SLOW = 250;

/** The stages that have a better name than the engine's. */
const STAGES = new Map([
  ["reading", "Reading the data"],
  ["features", "Computing features"],
  ["dictionary", "Learning features"],
  ["terms", "Counting words"],
  ["topics", "Finding topics"],
  ["neighbours", "Finding similar examples"],
  ["starting", "Starting"],
  ["report", "Writing the report"],
  ["predicting", "Predicting"],
]);

/** @param {string} message */
export function say(message) {
  byId("saved").textContent = message;
  byId("problem").hidden = true;
}

/**
 * Says `message` while `work` takes unusually long, so that the status never shows an earlier save as if it were this one.
 * @template T
 * @param {string} message
 * @param {Promise<T>} work
 */
export function sayIfSlow(message, work) {
  const timer = setTimeout(() => say(message), SLOW);
  return work.finally(() => clearTimeout(timer));
}

/** It stays until something succeeds. @param {string} lead @param {unknown} error */
export function complain(lead, error) {
  byId("saved").textContent = `${lead}.`;
  // The banner of a lost connection says enough.
  byId("problem").hidden = error instanceof Offline;
  byId("problem").textContent = `${lead}: ${error instanceof Error ? error.message : error}.`;
}

/**
 * Fills a box that holds a paragraph and a progress bar, or hides it.
 * @param {HTMLElement} box
 * @param {Step | null} step
 * @param {string} [remark]
 */
export function showStep(box, step, remark = "") {
  const [text, bar] = box.children;
  box.hidden = !step;
  if (!step) return;
  const count = step.total > 0 ? `: ${step.done.toLocaleString("en")} of ${step.total.toLocaleString("en")}.` : "…";
  text.textContent = `${STAGES.get(step.stage) ?? `Fitting ${step.stage}`}${count} ${remark}`;
  if (step.total > 0) bar.setAttribute("value", String(step.done / step.total));
  else bar.removeAttribute("value");
}
