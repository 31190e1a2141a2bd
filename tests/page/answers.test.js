// The reasons for a guess, and the estimate over all the data.

import assert from "node:assert/strict";
import { test } from "node:test";

import { MARKUP, desk, reviews, screenshot, shownId, shows } from "./desk.js";

/** Spreads the rows evenly from 0 to 1, in an order that looks random. */
const spread = (/** @type {number} */ row, /** @type {number} */ step) => (row * step) % 1;

test("a table: the column that decides leads the reasons, and the estimate holds the true mean", async (t) => {
  const rows = Array.from({ length: 300 }, (_, row) => [spread(row, 0.618034), spread(row, 0.414214)]);
  const crop = (/** @type {number[]} */ [rain]) => 100 * rain;
  const lines = rows.map((cells, row) => `${cells.join(",")},${row < 40 ? crop(cells) + (row % 3) - 1 : ""}\n`);
  const { start, open } = await desk(t, { "plots.csv": `${MARKUP},idle,crop\n${lines.join("")}` });
  const page = await open(await start("plots.csv --target crop"));
  await shows(page, "#reasons li", MARKUP);
  const effect = await page.locator("#reasons li", { hasText: MARKUP }).locator("span").last().textContent();
  const truth = crop(rows[Number(await shownId(page)) - 1]) - 50;
  assert.ok(Math.abs(Number(effect.replace("−", "-")) - truth) < 15, `${effect} against ${truth}`);

  await shows(page, "#totals", "40 labels");
  const [, lower, upper] = (await page.locator("#totals li").textContent()).match(/[\d.]+/g).map(Number);
  const mean = rows.reduce((sum, cells) => sum + crop(cells), 0) / rows.length;
  assert.ok(lower <= mean && mean <= upper && upper - lower < 3, `${lower} to ${upper} against ${mean}`);
  await screenshot(page, "answers");
});

test("texts: similar labeled texts are shown, and a few labels give no estimate", async (t) => {
  const labels = Array.from({ length: 8 }, (_, row) => `${row + 1},${["bad", "good"][row % 2]}\n`);
  const { start, open } = await desk(t, { "reviews.csv": reviews(60), "first.csv": `id,label\n${labels.join("")}` });
  const page = await open(await start("reviews.csv --text text --labels first.csv"));
  await shows(page, "#reasons li", " was ");
  assert.equal(await page.locator("#reasons li").count(), 3);
  await shows(page, "#totals", "needs 20 random labels");
});
