// Sending changes one at a time, and undoing them.

import { byId, counted } from "./dom.js";
import { Refused, post, summary } from "./server.js";
import { complain, say, sayIfSlow } from "./status.js";
import { inWords } from "./tags.js";

/** @typedef {{ view: "one" | "grid", show: () => Promise<void> }} Scene Where a change was made. */

/** For each change, the edits that take it back, and what to show again then. @type {{ edits: Edit[], what: string, scene?: Scene }[]} */
const undoable = [];
export let isBusy = false;

/**
 * Runs `work` unless other work is under way. A key that comes before the next example is on the screen cannot have
 * been meant for that example, so it is dropped.
 * @param {() => Promise<unknown>} work
 * @param {string} [failure] How a message about its failure begins.
 */
export async function exclusively(work, failure = "Not saved") {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
  } catch (error) {
    complain(failure, error);
  } finally {
    isBusy = false;
    byId("undo", HTMLButtonElement).disabled = undoable.length === 0;
  }
}

/** @param {Edit} edit @param {string} what @param {boolean} [wantsNext] */
function save(edit, what, wantsNext = false) {
  return sayIfSlow(`Waiting for scant to confirm ${what}…`, post("edit", { edit, wantsNext }));
}

/**
 * Gives the items a label, or none. From the scene of one example at a time, it also asks for the next.
 * @param {Item[]} items
 * @param {string | null} typed
 * @param {Change["picked"]} picked
 * @param {Scene} [scene]
 */
export async function giveLabel(items, typed, picked, scene) {
  const changes = items.map((item) => ({ example: item.example, was: item.label, label: typed, picked }));
  const name = items.length === 1 ? items[0].id : counted(items.length, "example");
  /** @param {string | null} label */
  const what = (label) => (picked === "skipped" ? `${name} as skipped` : label === null ? `${name} without a label` : `${name} as ${inWords(label)}`);
  const outcome = await save({ action: "label", changes }, what(typed), scene?.view === "one");
  const { stored } = outcome;
  /** @type {Change[]} */
  const back = items.map((item) => ({ example: item.example, was: stored, label: item.label, ...(item.is_skipped && { picked: "skipped" }) }));
  undoable.push({ edits: [{ action: "label", changes: back }], what: what(stored), scene });
  say(`✓ Saved ${what(stored)}, in ${summary.file}`);
  return outcome;
}

/** Returns the class's name, which is that of an earlier one if only the spelling differs. @param {string} name */
export async function addClass(name) {
  const outcome = await save({ action: "add_class", name }, `the class ${name}`);
  return outcome.summary.classes[outcome.changed[0]].name;
}

/** The edit that puts a class back where it is now, with its key. @param {string} name @returns {Edit} */
const addingBack = (name) => ({ action: "add_class", name, seat: summary.classes.find((known) => known.name === name)?.seat });

/** @param {string} name @param {string} typed */
export async function renameClass(name, typed) {
  const position = summary.classes.findIndex((known) => known.name === name);
  const to = (await save({ action: "rename_class", name, to: typed }, `renaming ${name}`)).summary.classes[position].name;
  undoable.push({ edits: [{ action: "rename_class", name: to, to: name }], what: `renaming ${name}` });
  say(`✓ Renamed ${name} to ${to}`);
}

/** @param {string} name @param {string} into */
export async function mergeClass(name, into) {
  const back = addingBack(name);
  const { changed, merged } = await save({ action: "merge_class", name, into }, `merging ${name}`);
  const changes = changed.map((example, index) => ({ example, was: merged[index][1], label: merged[index][0] }));
  undoable.push({ edits: [back, { action: "label", changes }], what: `merging ${name}` });
  say(`✓ Merged ${name} into ${into}`);
}

/** @param {string} name */
export async function removeClass(name) {
  const back = addingBack(name);
  await save({ action: "remove_class", name }, `removing ${name}`);
  undoable.push({ edits: [back], what: `removing ${name}` });
  say(`✓ Removed the class ${name}`);
}

/** Answers the question about labels that have vanished from the file. @param {boolean} restore */
export async function settleVanished(restore) {
  const { changed } = await save({ action: "settle_vanished", restore }, "that");
  say(restore ? `✓ Put back ${counted(changed.length, "label")}` : "✓ Those labels stay out.");
}

/** Returns the scene of the change, if it had one. */
export async function undo() {
  const last = undoable.pop();
  if (!last) return undefined;
  try {
    for (const edit of last.edits) await save(edit, `undoing ${last.what}`);
  } catch (error) {
    // What the server has refused would be refused again, but a full disk may pass.
    if (!(error instanceof Refused)) undoable.push(last);
    throw error;
  }
  say(`✓ Undone: ${last.what}`);
  return last.scene;
}
