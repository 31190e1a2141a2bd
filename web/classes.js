// The dialog that adds, renames, merges and removes classes.

import { byId, counted, offer } from "./dom.js";
import { addClass, exclusively, mergeClass, removeClass, renameClass } from "./edits.js";
import { onSummary, summary } from "./server.js";

export const dialog = byId("classes", HTMLDialogElement);
const chosen = byId("chosen-class", HTMLSelectElement);
const into = byId("merge-into", HTMLSelectElement);
const outcome = byId("class-outcome");

function draw() {
  /** @type {[string, string]} */
  const none = ["", "Choose a class"];
  const others = summary.classes.filter(({ name }) => name !== chosen.value);
  offer(chosen, [none, ...summary.classes.map(({ name, count }) => /** @type {[string, string]} */ ([name, `${name} (${counted(count, "label")})`]))]);
  offer(into, [none, ...others.map(({ name }) => /** @type {[string, string]} */ ([name, name]))]);
  byId("class-changes").hidden = summary.classes.length === 0;
  byId("remove-class", HTMLButtonElement).disabled = !summary.classes.some(({ name, count }) => name === chosen.value && count === 0);
  for (const button of dialog.querySelectorAll("#rename-form button, #merge-form button")) button.toggleAttribute("disabled", !chosen.value);
}

/** No class stays chosen after a change, so a second press cannot apply it to another. */
function chooseNone() {
  chosen.value = into.value = "";
  draw();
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
        chooseNone();
        Object.assign(outcome, { className: "faint", textContent: field?.id === "add-name" ? "✓ Added." : byId("saved").textContent });
      } catch (error) {
        Object.assign(outcome, { className: "banner bad", textContent: `Not saved: ${error instanceof Error ? error.message : error}` });
      }
    });
  };
}

export function openClasses() {
  if (summary.task === null || summary.task === "regression") return;
  chooseNone();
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
