// The labeling page by keyboard, on each kind of data. Screenshots go to target/screenshots.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { MARKUP, answer, desk, featuresAreReady, reviews, screenshot, shownId, shows } from "./desk.js";
import { IS_FIREFOX } from "./launch.js";

/** In light and dark, at a laptop's and a tablet's width: nothing sticks out, and all text stands out from its ground. */
async function assertLooksRight(page, name) {
  for (const [colorScheme, width, height] of [["dark", 768, 1024], ["light", 768, 1024], ["dark", 1280, 720], ["light", 1280, 720]]) {
    // Firefox's driver cannot choose a colour scheme.
    if (IS_FIREFOX && colorScheme === "dark") continue;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    await screenshot(page, `${name}-${colorScheme}-${width}`);
    const seen = await page.evaluate(() => {
      const linear = (part) => (part < 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
      const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(colour.match(/[\d.]+/g)[i]), 0.05);
      const ground = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.startsWith("rgba") ? ground(element.parentElement) : luminance(colour);
      };
      const contrast = (element) => Math.exp(Math.abs(Math.log(ground(element) / luminance(getComputedStyle(element).color))));
      const texts = [...document.querySelectorAll("body *")].filter((it) => it.checkVisibility() && [...it.childNodes].some((node) => node.data?.trim()));
      const { scrollWidth, clientWidth } = document.documentElement;
      return { overflow: scrollWidth - clientWidth, faint: texts.filter((it) => !(contrast(it) >= 4.5)).map((it) => it.outerHTML), isDark: ground(document.body) < 0.2 };
    });
    assert.deepEqual(seen, { overflow: 0, faint: [], isDark: colorScheme === "dark" });
  }
}

test("images: label, skip, undo, confirm a grid, train, and download", async (t) => {
  const { folder, context, start, open, saved } = await desk(t, {});
  copyFileSync("assets/digits-images.idx.gz", join(folder, "digits.gz"));
  const digit = (id) => `${readFileSync("assets/digits-labels.idx")[7 + Number(id)]}`;
  const page = await open(await start("digits.gz --classes 1,2,3,4,5,6,7,8,9,0 --token a-token-of-some-length"));
  assert.ok(!page.url().includes("token"));
  await featuresAreReady(page);
  for (let count = 0; count < 35; count++) await answer(page, digit(await shownId(page)));
  await shows(page, ".score", "right");
  await assertLooksRight(page, "images");

  const skipped = await answer(page, "ArrowRight");
  const guess = await page.waitForTimeout(400).then(() => page.locator("#guess strong").textContent());
  const accepted = await answer(page, "Enter");
  assert.deepEqual([skipped, accepted].map((id) => saved().find((row) => row[0] === id)[1]), ["", guess]);
  await answer(page, "Alt+u");
  assert.equal(await shownId(page), accepted);
  await answer(page, "Control+z");
  assert.deepEqual([await shownId(page), saved().length], [skipped, 35]);

  await page.setViewportSize({ width: 1280, height: 1000 });
  await page.keyboard.press("Alt+g");
  await shows(page, "#grid-confirm", "Confirm 24");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Space");
  await assertLooksRight(page, "grid");
  const unticked = await page.locator(".card[aria-pressed=false]").getAttribute("title");
  await page.keyboard.press("Enter");
  await page.locator(`.card[title="${unticked}"]`).waitFor({ state: "detached" });
  const confirmed = saved().filter((row) => row[2] === "confirmed");
  assert.ok(confirmed.length === 23 && confirmed.filter(([id, label]) => digit(id) === label).length > 20);

  const [report] = await Promise.all([context.waitForEvent("page"), page.keyboard.press("Alt+t")]);
  await report.locator(".verdict").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download its predictions").click()]);
  assert.equal(readFileSync(await download.path(), "utf8").trim().split("\n").length, 1 + 1797);
});

test("texts: start from nothing, search, review, rename and merge; markup stays text", async (t) => {
  const { start, open, saved } = await desk(t, { "reviews.csv": reviews(120) });
  const page = await open(await start("reviews.csv --text text"));
  await assertLooksRight(page, "welcome");
  await page.keyboard.press("1");
  await page.locator("#typed:focus").waitFor();
  const mood = (id) => (id % 2 ? "bad" : "good");
  const labelOf = (id) => saved().find((row) => row[0] === id)[1];
  await featuresAreReady(page);
  for (let count = 0; count < 16; count++) await answer(page, [mood(await shownId(page))], "Enter");
  assert.ok(saved().every(([id, label]) => label === mood(id)));
  await assertLooksRight(page, "texts");

  await page.keyboard.press("/");
  await page.locator("#words:focus").pressSequentially("ONERROR film");
  await page.keyboard.press("Enter");
  await shows(page, "#search .card:focus", MARKUP);
  await page.keyboard.press("Enter");
  await shows(page, "#example", MARKUP);
  await page.keyboard.type("goo");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page, "#search .card:focus strong", "good");

  await page.keyboard.press("Alt+r");
  await page.locator("#review .card").first().waitFor();
  assert.equal(await page.locator("#review .card").first().getAttribute("title"), "7");
  await assertLooksRight(page, "review");

  await page.keyboard.press("Alt+c");
  await page.locator("#chosen-class").selectOption("good");
  await page.locator("#new-name").fill(MARKUP);
  await page.keyboard.press("Enter");
  await shows(page, "#counts li", MARKUP);
  await screenshot(page, "classes");
  await page.locator("#chosen-class").selectOption(MARKUP);
  await page.locator("#merge-into").selectOption("bad");
  await page.locator("#merge-form button").press("Enter");
  await page.locator("#counts li", { hasText: MARKUP }).waitFor({ state: "detached" });
  assert.equal(labelOf("7"), "bad");
  await page.keyboard.press("Escape");
  await shows(page, "#review .card strong", "bad");
  await page.waitForFunction(() => !document.getElementById("review-cards").querySelector("strong")?.textContent.startsWith("good"));
  await page.keyboard.press("Alt+u");
  await shows(page, "#saved", "Undone");
  assert.equal(labelOf("7"), MARKUP);
});

test("rows: numbers in two tabs, and a server that is killed and comes back", async (t) => {
  const lines = readFileSync("assets/diabetes.csv", "utf8").trim().split("\n");
  const { start, open, saved } = await desk(t, { "patients.csv": lines.map((line) => line.replace(/,[^,]*$/, "")).join("\n") });
  const server = await start("patients.csv --task regression");
  const tabs = [await open(server), await open(server)];
  const truth = (id) => `${Number(lines[id].split(",").at(-1))}`;
  const labelOne = async (page) => answer(page, [truth(await shownId(page))], "Enter");
  for (let count = 0; count < 14; count++) await Promise.all(tabs.map(labelOne));
  const [page] = tabs;
  await page.bringToFront();
  await shows(page, ".score", "typical error");
  await shows(page, "#guess", "roughly");
  await assertLooksRight(page, "rows");
  await page.keyboard.type("12 kg\n");
  await shows(page, "#problem", "not a plain number");

  await server.stop("SIGKILL");
  assert.ok(saved().length === 28 && saved().every(([id, label]) => label === truth(id)));
  await page.locator("#typed").fill("100");
  await page.keyboard.press("Enter");
  await shows(page, "#offline", "not answering");
  await shows(page, "#saved", "Waiting for scant to confirm");
  await screenshot(page, "offline");
  const id = await shownId(page);
  await start("patients.csv", { port: new URL(server.address).port });
  await shows(page, "#saved", `Saved ${id} as 100,`);
  await labelOne(page);
  await shows(page, "#label-count", "30 labels");
});

test("many classes are found by typing, and a full disk is shown and loses nothing", async (t) => {
  const { start, open, saved } = await desk(t, { "reviews.csv": reviews(120) });
  const classes = Array.from({ length: 30 }, (_, index) => `topic_${index}_of_a_long_list`);
  // No file of the server can grow past four blocks.
  const wrapper = ["sh", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$0" "$@"'];
  const page = await open(await start(`reviews.csv --text text --classes ${classes}`, { wrapper }));
  await page.locator("#typed:focus").waitFor();
  let count = 0;
  for (; count < 60; count++) {
    const id = await shownId(page);
    await page.keyboard.type("LIST 17");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.waitForFunction((id) => document.getElementById("example").dataset.id !== id || !document.getElementById("problem").hidden, id);
    if ((await shownId(page)) === id) break;
  }
  await shows(page, "#problem", "Not saved: cannot write labels.csv");
  await shows(page, "#label-count", `${count} labels`);
  assert.deepEqual(saved().map((row) => row[1]), Array(count).fill(classes[17]));
  await page.locator("#typed").fill("");
  await assertLooksRight(page, "full-disk");
});

test("sounds are drawn and played, and Space plays one again", async (t) => {
  const names = ["rise.wav", "rise.ogg", "rise.mp3"];
  const { start, open, saved } = await desk(t, Object.fromEntries(names.map((name) => [`calls/${name}`, readFileSync(`tests/cli/clips/${name}`)])));
  const page = await open(await start("calls --classes rise,fall"));
  await page.waitForFunction(() => document.querySelector("#example img").naturalWidth > 0 && document.querySelector("audio").duration > 0.39);
  await assertLooksRight(page, "sounds");
  // A machine without a sound card may never get through a sound, so this only looks for the request to play.
  await page.evaluate(() => (document.querySelector("audio").play = async () => (document.title = "played")));
  await page.keyboard.press("Space");
  assert.equal(await page.title(), "played");
  const id = await answer(page, "1");
  assert.deepEqual(saved()[0].slice(0, 2), [id, "rise"]);
});

test("a series is drawn", async (t) => {
  const row = (at) => `t${Math.floor(at / 50)},${at % 50},${Math.sin(at / (2 + (Math.floor(at / 50) % 2) * 5))},${at % 7}\n`;
  const { start, open, saved } = await desk(t, { "trials.csv": `trial,step,x,y\n${Array.from({ length: 600 }, (_, at) => row(at)).join("")}` });
  const page = await open(await start("trials.csv --series trial --classes slow,fast"));
  await page.waitForFunction(() => document.querySelector("#example img").naturalWidth > 0);
  await assertLooksRight(page, "series");
  const id = await answer(page, "2");
  assert.deepEqual(saved()[0].slice(0, 2), [id, "fast"]);
});
