// How soon the labeling page is ready, and how soon the next example follows a key, in Chromium.
//
//     node benches/label_speed.js target/release/scant DATA [FLAGS]
//
// A first start fills an empty cache. The keys give classes at random, which is no less work than the true ones.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { launchBrowser, startServer } from "../tests/page/launch.js";

const KEYS = 200;
/** In milliseconds, between an example's appearing and the next key. The page takes none much sooner. */
const PAUSE = 350;

const [binary, data, ...flags] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "scant-bench-"));
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });

/** @param {string} name */
async function start(name) {
  await page.goto("about:blank");
  const started = performance.now();
  const seconds = () => ((performance.now() - started) / 1000).toFixed(2);
  const server = await startServer([resolve(binary), "label", resolve(data), ...flags, "--classes", "a,b,c,d,e", "--no-open", "--port", "0"], folder);
  await page.goto(server.address);
  await page.locator("#example .content").waitFor({ timeout: 600_000 });
  const shown = seconds();
  await page.locator("#preparing").waitFor({ state: "hidden", timeout: 7_200_000 });
  console.log(`${name}: the first example is shown after ${shown} s, and the features are there after ${seconds()} s`);
  return server;
}

/** In the page: the milliseconds from the next key to the frame that shows another example. @returns {void} */
function timeNextKey() {
  const time = new Promise((resolve) => {
    let pressed = 0;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true });
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    });
    observer.observe(document.querySelector("#example") ?? document, { childList: true });
  });
  Reflect.set(window, "time", time);
}

await (await start("Empty cache")).stop("SIGTERM");
const server = await start("Cached");
/** @type {number[]} */
const times = [];
for (let count = 0; count < KEYS; count++) {
  await page.waitForTimeout(PAUSE);
  await page.evaluate(timeNextKey);
  await page.keyboard.press(`${1 + Math.floor(5 * Math.random())}`);
  times.push(await page.evaluate(() => Reflect.get(window, "time")));
}
times.sort((a, b) => a - b);
console.log(`From a key to the next example: median ${times[KEYS / 2].toFixed(0)} ms, 95th percentile ${times[0.95 * KEYS - 1].toFixed(0)} ms`);
await Promise.all([server.stop("SIGTERM"), browser.close()]);
rmSync(folder, { recursive: true });
