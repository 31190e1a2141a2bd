// Sending changes one at a time, and undoing them.

import { byId, counted } from "./dom.js";
import { Refused, post, summary } from "./server.js";
import { complain, say } from "./status.js";

/**
 * For each change, the edits that take it back, and the example to show again then.
 * @type {{ edits: Edit[], what: string, example?: number }[]}
 */
const undoable = [];
let isBusy = false;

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

/**
 * Gives the items a label, or none.
 * @param {Item[]} items
 * @param {string | null} label
 * @param {Change["picked"]} picked
 * @param {boolean} [wantsNext]
 */
export async function giveLabel(items, label, picked, wantsNext = false) {
  const changes = items.map((item) => ({ example: item.example, was: item.label, label, picked }));
  const outcome = await post("edit", { edit: { action: "label", changes }, wantsNext });
  const name = items.length === 1 ? items[0].id : counted(items.length, "example");
  const what = picked === "skipped" ? `${name} as skipped` : label === null ? `${name} without a label` : `${name} as ${label}`;
  /** @type {Change[]} */
  const back = items.map((item) => ({ example: item.example, was: label, label: item.label, ...(item.is_skipped && { picked: "skipped" }) }));
  undoable.push({ edits: [{ action: "label", changes: back }], what, example: wantsNext ? items[0].example : undefined });
  say(`✓ Saved ${what}, in ${summary.file}`);
  return outcome;
}

/** Returns the class's name, which is that of an earlier one if only the spelling differs. @param {string} name */
export async function addClass(name) {
  const outcome = await post("edit", { edit: { action: "add_class", name } });
  return outcome.summary.classes[outcome.changed[0]].name;
}

/** @param {string} name @param {string} typed */
export async function renameClass(name, typed) {
  const position = summary.classes.findIndex((known) => known.name === name);
  const to = (await post("edit", { edit: { action: "rename_class", name, to: typed } })).summary.classes[position].name;
  undoable.push({ edits: [{ action: "rename_class", name: to, to: name }], what: `renaming ${name}` });
}

/** @param {string} name @param {string} into */
export async function mergeClass(name, into) {
  const { changed } = await post("edit", { edit: { action: "merge_class", name, into } });
  const changes = changed.map((example) => ({ example, was: into, label: name }));
  undoable.push({ edits: [{ action: "add_class", name }, { action: "label", changes }], what: `merging ${name}` });
}

/** @param {string} name */
export async function removeClass(name) {
  await post("edit", { edit: { action: "remove_class", name } });
  undoable.push({ edits: [{ action: "add_class", name }], what: `removing ${name}` });
}

/** Returns the example to show again, if the change came from labeling one after another. */
export async function undo() {
  const last = undoable.pop();
  if (!last) return undefined;
  try {
    for (const edit of last.edits) await post("edit", { edit });
  } catch (error) {
    // What the server has refused would be refused again, but a lost connection or a full disk may pass.
    if (!(error instanceof Refused)) undoable.push(last);
    throw error;
  }
  say(`✓ Undone: ${last.what}`);
  return last.example;
}
