// The dialog that adds, renames, merges and removes classes.

import { byId, counted, offer } from "./dom.js";
import { addClass, exclusively, mergeClass, removeClass, renameClass } from "./edits.js";
import { onSummary, summary } from "./server.js";

export const dialog = byId("classes", HTMLDialogElement);
const chosen = byId("chosen-class", HTMLSelectElement);
const into = byId("merge-into", HTMLSelectElement);
const outcome = byId("class-outcome");

function draw() {
  offer(chosen, summary.classes.map(({ name, count }) => [name, `${name} (${counted(count, "label")})`]));
  offer(into, summary.classes.filter(({ name }) => name !== chosen.value).map(({ name }) => [name, name]));
  byId("class-changes").hidden = summary.classes.length === 0;
  byId("remove-class", HTMLButtonElement).disabled = summary.classes.some(({ name, count }) => name === chosen.value && count > 0);
}

/**
 * A handler that makes a change. The dialog covers the page's banner, so it shows a failure itself.
 * @param {(typed: string) => Promise<unknown>} change
 * @param {HTMLInputElement} [field]
 */
function handler(change, field) {
  return (/** @type {Event} */ event) => {
    event.preventDefault();
    exclusively(async () => {
      try {
        await change(field?.value ?? "");
        if (field) field.value = "";
        Object.assign(outcome, { className: "faint", textContent: "✓ Saved." });
      } catch (error) {
        Object.assign(outcome, { className: "banner bad", textContent: `Not saved: ${error instanceof Error ? error.message : error}` });
      }
    });
  };
}

export function openClasses() {
  if (summary.task !== "classification") return;
  draw();
  Object.assign(outcome, { className: "", textContent: "" });
  dialog.showModal();
}

byId("add-form").onsubmit = handler(addClass, byId("add-name", HTMLInputElement));
byId("rename-form").onsubmit = handler((to) => renameClass(chosen.value, to), byId("new-name", HTMLInputElement));
byId("merge-form").onsubmit = handler(() => mergeClass(chosen.value, into.value));
byId("remove-class").onclick = handler(() => removeClass(chosen.value));
byId("show-classes").onclick = openClasses;
chosen.onchange = draw;
onSummary(() => dialog.open && draw());
