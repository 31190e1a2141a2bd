// What the page's tests share.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after, before } from "node:test";

import { IS_FIREFOX, launchBrowser, startServer } from "./launch.js";

const SCANT = resolve(process.env.SCANT ?? "target/debug/scant");
export const DWELL = 300;
export const MARKUP = "<img src=x onerror=alert(1)>";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

/** A folder with these files, and what a test does in it. Any script error or dialog fails the test. */
export async function desk(t, files) {
  const folder = mkdtempSync(join(tmpdir(), "scant-page-"));
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const [faults, servers] = [[], []];
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  context.setDefaultTimeout(40_000);
  context.on("weberror", (error) => faults.push(error.error()));
  context.on("dialog", (dialog) => faults.push(dialog.message()));
  context.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    await Promise.all(servers.map((server) => server.stop("SIGKILL")));
    rmSync(folder, { recursive: true });
    assert.deepEqual(faults, []);
  });
  return {
    folder,
    context,
    async start(line, { port = 0, wrapper = [] } = {}) {
      servers.push(await startServer([...wrapper, SCANT, "label", ...line.split(" "), "--no-open", "--port", `${port}`], folder));
      return servers.at(-1);
    },
    async open({ address }) {
      const page = await context.newPage();
      await page.goto(address);
      await page.locator("#example .content, #welcome").locator("visible=true").waitFor();
      return page;
    },
    saved() {
      const lines = existsSync(join(folder, "labels.csv")) ? readFileSync(join(folder, "labels.csv"), "utf8").trim().split("\n") : [];
      return lines.slice(1).map((line) => line.split(","));
    },
  };
}

export const shownId = (page) => page.locator("#example").getAttribute("data-id");
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const featuresAreReady = (page) => page.locator("#preparing").waitFor({ state: "hidden" });

/** In Firefox, taking one would add a style to the page, which its policy forbids. */
export const screenshot = (page, name) => IS_FIREFOX || page.screenshot({ path: `target/screenshots/${name}.png` });

/** Waits as a person does, until what has appeared can be answered. */
export const look = (page) => page.waitForTimeout(DWELL + 30);

/** Presses keys, types the strings that are in lists, and returns the id of the example that this has answered. */
export async function answer(page, ...keys) {
  const id = await shownId(page);
  if (!Array.isArray(keys[0])) await look(page);
  for (const key of keys) await (Array.isArray(key) ? page.keyboard.type(key[0]) : page.keyboard.press(key));
  await page.waitForFunction((id) => document.getElementById("example").dataset.id !== id, id);
  return id;
}

export function reviews(count) {
  const words = [["dull", "awful", "slow", "weak", "boring"], ["fine", "great", "witty", "moving", "superb"]];
  const text = (row) => `The ${["film", "cast", "plot"][row % 3]} was ${words[row % 2][row % 5]} and ${words[row % 2][(row >> 2) % 5]} on day ${row}`;
  return `text\n${Array.from({ length: count }, (_, row) => `${text(row)}${row === 6 ? ` ${MARKUP}` : ""}\n`).join("")}`;
}
