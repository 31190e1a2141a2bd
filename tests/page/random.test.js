// A property: whatever is clicked, typed, reloaded or restarted, the label file holds what the page said that it saved,
// and no label for an example that was not shown.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DWELL, desk, featuresAreReady, look, reviews } from "./desk.js";

const SEEDS = (process.env.SEEDS ?? "1,2").split(",").map(Number);
const STEPS = 70;
const WORDS = ["good", "bad", "unknown", "sunflower", "stuck", "G r"];
const KEYS = ["1", "2", "3", "Enter", "Enter", "ArrowRight", "Control+z", "Alt+g", "Alt+l", "Alt+l", "Escape"];
const BUTTONS = ["#class-buttons button", "#accept", "#skip", "#undo", "#grid-confirm", "#grid .card", "[data-view=grid]", "[data-view=one]"];

/**
 * Runs in the page before its own scripts. It keeps a log that outlasts reloads: each message of the status line, and for
 * how long each example has been in view. One that was typed for needs no such time.
 */
function keepLog() {
  if (location.protocol !== "http:") return;
  const log = JSON.parse(localStorage.log ?? '{ "messages": [], "seen": {}, "typedFor": [] }');
  const since = new Map();
  const inView = (element) => element.checkVisibility() && element.getBoundingClientRect().top < innerHeight && element.getBoundingClientRect().bottom > 0;
  const note = () => {
    const ids = [...document.querySelectorAll("#example, #grid .card")].filter(inView).map((it) => it.dataset.id ?? it.title);
    since.forEach((start, id) => (log.seen[id] = Math.max(log.seen[id] ?? 0, performance.now() - start)));
    [...since.keys()].filter((id) => !ids.includes(id)).forEach((id) => since.delete(id));
    ids.filter((id) => !since.has(id)).forEach((id) => since.set(id, performance.now()));
    localStorage.log = JSON.stringify(log);
  };
  addEventListener("DOMContentLoaded", () => {
    const status = document.getElementById("saved");
    const cards = () => [...document.querySelectorAll("#grid .card[aria-pressed=true]")].map((card) => card.title);
    new MutationObserver((changes) => {
      const texts = changes.filter(({ target }) => target === status).flatMap(({ addedNodes }) => [...addedNodes].map((node) => node.data));
      log.messages.push(...texts.map((text) => ({ text, cards: cards() })));
      note();
    }).observe(document.body, { childList: true, subtree: true, attributes: true });
    ["scroll", "pagehide"].forEach((event) => addEventListener(event, note));
    document.getElementById("typed").addEventListener("beforeinput", () => log.typedFor.push(document.getElementById("example").dataset.id));
    setInterval(note, 25);
  });
}

/** The file must be what the messages add up to. A grid's message gives only a count, so its rows must be among its cards. */
function assertAgree(rows, { messages, seen, typedFor }) {
  const standing = [];
  for (const { text, cards } of messages) {
    const [, name, label] = /^✓ Saved (.+?) as (.+), in labels.csv$/.exec(text) ?? [];
    const count = /^(\d+) examples$/.exec(name)?.[1];
    if (name) standing.push({ what: `${name} as ${label}`, label, count: Number(count ?? 1), ids: count ? cards : [name] });
    if (text.startsWith("✓ Undone: ")) assert.equal(standing.pop().what, text.slice("✓ Undone: ".length));
  }
  const unexplained = new Map(rows.map(([id, label]) => [id, label || "skipped"]));
  // Later grids may hold the cards that earlier ones left, so they take their rows first.
  for (const { what, label, count, ids } of standing.reverse()) {
    const explained = ids.filter((id) => unexplained.get(id) === label).slice(0, count);
    assert.equal(explained.length, count, `the page said that it saved ${what}`);
    explained.forEach((id) => unexplained.delete(id));
  }
  assert.deepEqual([...unexplained], []);
  assert.deepEqual(rows.filter(([id]) => !(seen[id] >= (typedFor.includes(id) ? 0 : 0.8 * DWELL))), []);
}

for (const seed of SEEDS) {
  test(`random use, seed ${seed}`, async (t) => {
    let state = seed * 7919;
    const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    const pick = (list) => list[Math.floor(random() * list.length)];
    const { context, start, open, saved } = await desk(t, { "reviews.csv": reviews(600) });
    const line = "reviews.csv --text text --classes good,bad";
    await context.addInitScript(keepLog);
    let server = await start(line);
    const page = await open(server);
    await featuresAreReady(page);
    const isIdle = () => page.evaluate(async () => {
      const edits = await import(new URL("edits.js", location.href));
      while (edits.isBusy || !document.getElementById("offline").hidden) await new Promise((resolve) => setTimeout(resolve, 20));
    });

    async function click(clickCount) {
      const boxes = await page.locator(BUTTONS.join()).evaluateAll((all) => all.filter((it) => it.checkVisibility()).slice(0, 9).map((it) => it.getBoundingClientRect().toJSON()));
      const box = pick(boxes);
      await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2, { clickCount, delay: 60 * random() });
    }
    const actions = [
      [4, () => click(1)],
      [4, () => click(2)],
      [8, () => page.keyboard.press(pick(KEYS))],
      [2, () => page.keyboard.type("\n\n", { delay: 100 * random() })],
      [4, () => page.keyboard.type(`${pick(WORDS)}\n`)],
      [1, async () => {
        // A page that is gone says nothing, so an answer that is on its way is waited for.
        await isIdle();
        await page.reload();
        await page.locator("#example .content").waitFor();
      }],
      [1, async () => {
        await page.keyboard.press(pick(KEYS));
        await server.stop(pick(["SIGKILL", "SIGTERM"]));
        await page.keyboard.press(pick(KEYS));
        server = await start(line, { port: new URL(server.address).port });
      }],
    ].flatMap(([weight, action]) => Array(weight).fill(action));
    for (let step = 1; step <= STEPS; step++) {
      await (random() < 0.6 ? look(page) : page.waitForTimeout(120 * random()));
      await pick(actions)();
      if (step % 10 > 0) continue;
      await isIdle();
      assertAgree(saved(), JSON.parse(await page.evaluate(() => localStorage.log)));
    }
    assert.ok(saved().length > 5, `${saved().length} labels`);
  });
}
