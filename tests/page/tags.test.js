// Tags on the labeling page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { answer, desk, featuresAreReady, reviews, screenshot, shows } from "./desk.js";

test("tags: keys toggle them, Enter saves them together, and a merge can be undone", async (t) => {
  const { folder, start, open } = await desk(t, { "reviews.csv": reviews(40) });
  const saved = (id) => {
    const line = readFileSync(join(folder, "labels.csv"), "utf8").split("\n").find((own) => own.startsWith(`${id},`));
    return JSON.parse(/\[.*\]/.exec(line)[0].replaceAll('""', '"'));
  };
  const page = await open(await start("reviews.csv --task tags --classes plot,cast,music"));
  await featuresAreReady(page);
  const both = await answer(page, "1", "3", "2", "3", "Enter");
  const none = await answer(page, "Alt+n");
  assert.deepEqual([saved(both), saved(none)], [["cast", "plot"], []]);

  await page.keyboard.type("pace");
  await page.keyboard.press("Enter");
  await shows(page, "#class-buttons [aria-pressed=true]", "pace");
  await screenshot(page, "tags");
  assert.deepEqual(saved(await answer(page, "Enter")), ["pace"]);

  await page.keyboard.press("Alt+c");
  await page.selectOption("#chosen-class", "cast");
  await page.selectOption("#merge-into", "plot");
  await page.click("#merge-form button");
  await shows(page, "#class-outcome", "Merged");
  assert.deepEqual(saved(both), ["plot"]);
  await page.keyboard.press("Escape");
  await page.waitForTimeout(500);
  await page.keyboard.press("Alt+u");
  await shows(page, "#saved", "Undone");
  assert.deepEqual(saved(both), ["cast", "plot"]);
});
