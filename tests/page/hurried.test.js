// A hurried person cannot hurt their labels.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { answer, desk, featuresAreReady, look, reviews, screenshot, shownId, shows } from "./desk.js";

/** Rows whose class is plain to see. The first `labeled` have it, and the first `wrong` of those have the other one. */
function blobs(count, labeled, wrong = 0) {
  const row = (i) => `${5 * (i % 2) + ((i * 37) % 101) / 101},${((i * 53) % 97) / 97},${i < labeled ? ["low", "high"][(i + (i < wrong)) % 2] : ""}`;
  return `a,b,y\n${Array.from({ length: count }, (_, i) => `${row(i)}\n`).join("")}`;
}

const ownRows = (rows) => rows.filter((row) => row[2] !== "given");
const classNames = (page) => page.locator("#counts li:not(.faint) span:first-child").allTextContents();
const confirmable = (page) => page.waitForFunction(() => /Confirm [1-9]/.test(document.getElementById("grid-confirm").textContent)).then(() => look(page));

/** Two clicks in one place, as far apart as a slow double click has them. */
async function doubleClick(page, selector) {
  const { x, y, width, height } = await page.locator(selector).first().boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2, { clickCount: 2, delay: 120 });
  await look(page);
}

test("a double click or a second Enter applies to nothing that was not seen", async (t) => {
  const { start, open, saved } = await desk(t, { "rows.csv": blobs(300, 10) });
  const page = await open(await start("rows.csv --target y --classes low,high,odd,rare"));
  await featuresAreReady(page);
  await look(page);
  await doubleClick(page, "#class-buttons button");
  assert.equal(ownRows(saved()).length, 1);
  await page.locator("#accept").waitFor();
  await answer(page, "Enter");
  await page.keyboard.press("Enter");
  await shows(page, "#saved", "only just appeared");
  assert.equal(ownRows(saved()).length, 2);

  await page.setViewportSize({ width: 1280, height: 420 });
  await page.keyboard.press("Alt+g");
  for (const twice of [() => doubleClick(page, "#grid-confirm"), () => page.keyboard.type("\n\n", { delay: 100 }).then(() => look(page))]) {
    await confirmable(page);
    const inView = await page.locator("#grid .card").evaluateAll((cards) => cards.filter((it) => it.getBoundingClientRect().top < innerHeight).map((it) => it.title));
    const before = saved().map(([id]) => id);
    await twice();
    const added = saved().filter(([id]) => !before.includes(id));
    assert.ok(inView.length < 24 && added.length > 0 && added.every(([id]) => inView.includes(id)), `${added} of ${inView}`);
  }

  await page.setViewportSize({ width: 1280, height: 720 });
  await page.keyboard.press("Alt+c");
  await page.locator("#chosen-class").selectOption("odd");
  await page.locator("#merge-into").selectOption("rare");
  await doubleClick(page, "#merge-form button");
  await page.keyboard.press("Enter");
  await look(page);
  assert.deepEqual(await classNames(page), ["high", "low", "rare"]);
  await page.keyboard.press("Escape");
  await look(page);
  await page.keyboard.press("Alt+l");
  const buttons = () => page.locator("#class-buttons button").allTextContents();
  await shows(page, "#class-buttons button", "4rare");
  await look(page);
  await page.keyboard.press("Alt+u");
  await shows(page, "#class-buttons button", "odd");
  assert.deepEqual(await buttons(), ["1high", "2low", "3odd", "4rare"]);
});

test("typing goes to the field, whole, and what was typed in full comes first", async (t) => {
  const { start, open, saved } = await desk(t, { "reviews.csv": reviews(60) });
  const page = await open(await start("reviews.csv --text text --classes primrose,काम"));
  const labelOf = (id) => saved().find((row) => row[0] === id)[1];
  for (const [typed, stored] of [["sunflower"], ["rose"], ["कम"], ["unknown/3 tulips?"], ["ROSE", "rose"]]) {
    // Playwright types other scripts without key events, as an input method does in a field that has the focus.
    if (typed === "कम") await page.locator("#typed").focus();
    await look(page);
    assert.equal(labelOf(await answer(page, [typed], "Enter")), stored ?? typed);
  }
  assert.equal(saved().length, 5);
});

test("words in the number field run nothing, and numbers are read as the data writes them", async (t) => {
  const rows = Array.from({ length: 30 }, (_, i) => `${i % 7},${i};${1 + (i % 3)}.${100 + i}\n`);
  const { start, open, saved } = await desk(t, { "rows.csv": `a;b\n${rows.join("")}` });
  const server = await start("rows.csv --task regression");
  const page = await open(server);
  const first = await answer(page, ["2.950"], "Enter");
  await shows(page, "#saved", `${first} as 2950,`);
  await page.keyboard.type("unknown\n");
  await shows(page, "#problem", "not a plain number");
  assert.deepEqual([saved().map((row) => row[1]), await page.locator("#typed").inputValue()], [["2950"], "unknown"]);

  // What is typed outlasts a reload, and a server that is slow still gets it.
  const second = await shownId(page);
  await page.keyboard.type("1,5");
  await page.reload();
  await page.waitForFunction(() => document.getElementById("typed").value === "1,5");
  await look(page);
  await page.locator("#sign").click();
  server.child.kill("SIGSTOP");
  await page.keyboard.press("Enter");
  await shows(page, "#saved", "Waiting for scant to confirm");
  server.child.kill("SIGCONT");
  await shows(page, "#saved", `Saved ${second} as -1.5,`);
  assert.equal(saved().length, 2);
});

test("with 77 classes the keys that are shown work, and the field and the status are in view", async (t) => {
  const { start, open, saved } = await desk(t, { "reviews.csv": reviews(60) });
  const classes = Array.from({ length: 77 }, (_, index) => `card_payment_topic_${index}`);
  const page = await open(await start(`reviews.csv --text text --classes ${classes}`));
  await page.locator("#typed:focus").waitFor();
  assert.deepEqual(await page.locator("#one kbd:visible").allTextContents(), ["→"]);
  const skipped = await answer(page, "ArrowRight");
  assert.equal(await page.locator("#undo kbd").textContent(), "Alt+U");
  await answer(page, "Alt+u");
  assert.deepEqual([await shownId(page), saved()], [skipped, []]);
  await page.keyboard.type("2\n");
  await shows(page, "#saved", "Not saved yet");
  await page.keyboard.press("Backspace");

  for (const [width, height] of [[1366, 650], [360, 640]]) {
    await page.setViewportSize({ width, height });
    await screenshot(page, `many-classes-${width}`);
    for (const selector of ["#typed", "#saved", "#class-buttons", "#example .content"]) {
      const box = await page.locator(selector).boundingBox();
      assert.ok(box.y >= 0 && box.y + box.height <= height + 1 && box.x + box.width <= width, `${selector} at ${width}: ${JSON.stringify(box)}`);
    }
    const heights = await page.locator("nav button").evaluateAll((tabs) => tabs.map((tab) => tab.offsetHeight));
    assert.ok(Math.max(...heights) < 46 && (await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
  }
  await page.keyboard.press("/");
  await page.locator("#words:focus").waitFor();
  assert.deepEqual(saved(), []);
});

test("the grid keeps its ticks, comes back on an undo, and refreshes on a conflict", async (t) => {
  const { folder, start, open, saved } = await desk(t, { "rows.csv": blobs(120, 10) });
  const page = await open(await start("rows.csv --target y"));
  await featuresAreReady(page);
  await page.keyboard.press("Alt+g");
  await confirmable(page);
  const titles = (selector) => page.locator(selector).evaluateAll((cards) => cards.map((card) => card.title));
  const [shown, unticked] = [await titles("#grid .card"), () => titles(".card[aria-pressed=false]")];
  await page.locator("#grid .card").nth(1).click();
  await page.keyboard.press("Alt+c");
  await page.keyboard.press("Escape");
  await look(page);
  await confirmable(page);
  assert.deepEqual(await unticked(), [shown[1]]);
  await page.keyboard.press("Enter");
  await page.locator(`.card[title="${shown[0]}"]`).waitFor({ state: "detached" });
  await page.keyboard.press("Control+z");
  await page.locator(`.card[title="${shown[0]}"]`).waitFor();
  assert.deepEqual([await titles("#grid .card"), await unticked(), ownRows(saved())], [shown, [shown[1]], []]);

  writeFileSync(join(folder, "labels.csv"), `${readFileSync(join(folder, "labels.csv"))}${shown[0]},low,searched\n`);
  await confirmable(page);
  await page.keyboard.press("Enter");
  await shows(page, "#problem", "stays so");
  await confirmable(page);
  await page.keyboard.press("Enter");
  await shows(page, "#saved", "examples as high");
  const labels = Object.fromEntries(saved());
  assert.deepEqual([labels[shown[0]], labels[shown[1]], ownRows(saved()).length > 5], ["low", undefined, true]);
});

test("correcting suspects skips no others, and labels that vanish from the file are offered back", async (t) => {
  const { folder, start, open, saved } = await desk(t, { "rows.csv": blobs(80, 60, 6) });
  const page = await open(await start("rows.csv --target y"));
  await featuresAreReady(page);
  await page.keyboard.press("Alt+r");
  for (let position = 0; position < 6; position++) {
    const card = page.locator("#review .card").nth(position);
    const id = await card.getAttribute("title");
    await card.focus();
    await page.keyboard.press(id % 2 ? "2" : "1");
    await page.locator("#review .card").nth(position).locator("strong", { hasText: id % 2 ? "low" : "high" }).waitFor();
  }
  for (const count of [48, 60]) {
    await look(page);
    await page.locator("#review-more").press("Enter");
    await page.locator("#review .card").nth(count - 1).waitFor();
  }
  assert.equal(new Set(await page.locator("#review .card").evaluateAll((cards) => cards.map((card) => card.title))).size, 60);

  const older = readFileSync(join(folder, "labels.csv"));
  await page.keyboard.press("Alt+l");
  await page.locator("#example .content").waitFor();
  const id = await answer(page, "1");
  writeFileSync(join(folder, "labels.csv"), older);
  await page.locator("#restore-vanished").click();
  await shows(page, "#saved", "Put back 1 label");
  assert.equal(Object.fromEntries(saved())[id], "high");
});

test("search, right-to-left cards and long texts", async (t) => {
  const long = `Long ${"word ".repeat(12_000)}finis`;
  const { start, open } = await desk(t, { "texts.csv": `text\nI don’t know\nهذا نص قصير\n${long}\nSomething else\n` });
  const page = await open(await start("texts.csv --text text --classes a,b"));
  const search = async (words, found) => {
    await page.keyboard.press("/");
    await page.locator("#words:focus").waitFor();
    await page.keyboard.type(`${words}\n`);
    await shows(page, "#search .card:focus", found);
    assert.equal(await page.locator("#words").inputValue(), words);
  };
  await search("don't", "know");
  await search("2", "قصير");
  const gap = await page.locator("#search .card p").evaluate((text) => {
    const range = document.createRange();
    range.selectNodeContents(text);
    return text.getBoundingClientRect().right - range.getBoundingClientRect().right;
  });
  assert.ok(gap < 2, `${gap}`);
  await search("finis", "Long");
  await page.keyboard.press("Enter");
  await shows(page, "#example", /finis/);
  await page.keyboard.press("PageDown");
  await page.waitForFunction(() => document.querySelector("#example .content").scrollTop > 100);
});

test("files that cannot be read are listed and downloaded, and the last run outlasts a restart", async (t) => {
  const picture = (number) => Buffer.concat([bitmapHeader(), Buffer.from(Array.from({ length: 192 }, (_, i) => (number % 2) * 120 + ((i * number) % 100)))]);
  const files = Array.from({ length: 16 }, (_, number) => [`photos/${number < 8 ? ["dark/", "bright/"][number % 2] : ""}${number}.bmp`, picture(number)]);
  const { start, open } = await desk(t, { ...Object.fromEntries(files), "photos/broken.png": "no picture" });
  const server = await start("photos");
  const page = await open(server);
  await page.locator("#unreadable summary").click();
  await shows(page, "#unreadable li", "broken.png");
  await page.evaluate(() => fetch("api/train", { method: "POST" }).then(() => {}));
  await page.getByText("Download its predictions").waitFor();
  await server.stop("SIGTERM");
  await shows(page, "#offline", "not answering");
  await start("photos", { port: new URL(server.address).port });
  await page.reload();
  await page.getByText("Open the report").waitFor();
  await page.getByText("quick model’s guesses").waitFor();
  for (const file of ["predictions.csv", "guesses.csv"]) assert.match(await page.evaluate((file) => fetch(file).then((it) => it.text()), file), /\nbroken\.png,,/);
});

/** Of a picture of 8 by 8 pixels, with three bytes each. */
function bitmapHeader() {
  const header = Buffer.alloc(54, 0);
  header.write("BM");
  [[2, 54 + 192], [10, 54], [14, 40], [18, 8], [22, 8], [26, 1 + (24 << 16)]].forEach(([offset, value]) => header.writeUInt32LE(value, offset));
  return header;
}
