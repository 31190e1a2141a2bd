// Makes docs/label.jpg, and prints the credits for the photos that it shows.
//
//     node scripts/label_picture.js target/release/scant FLOWERS [FLAGS]
//
// FLOWERS holds TensorFlow's flower_photos as train/CLASS/*.jpg, beside their LICENSE.txt. The page gets the photos without
// their classes, and this script answers its first questions from the folder names.

import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { launchBrowser, startServer } from "../tests/page/launch.js";

const LABELS = 60;
/** In milliseconds. The page ignores a key that comes much sooner after its example. */
const PAUSE = 500;

const [binary, flowers, ...flags] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "scant-picture-"));
const classes = readdirSync(join(flowers, "train")).sort();
const truths = new Map();
mkdirSync(join(folder, "photos"));
for (const name of classes) {
  for (const file of readdirSync(join(flowers, "train", name))) {
    copyFileSync(join(flowers, "train", name, file), join(folder, "photos", file));
    truths.set(file, name);
  }
}

const command = [resolve(binary), "label", "photos", "--pretrained", "auto", "--classes", classes.join(","), "--no-open", "--port", "0"];
const server = await startServer([...command, ...flags], folder);
const browser = await launchBrowser();
try {
  const page = await browser.newPage({ viewport: { width: 1100, height: 600 } });
  page.setDefaultTimeout(900_000);
  await page.goto(server.address);
  await page.locator("#example .content").waitFor();
  await page.locator("#preparing").waitFor({ state: "hidden" });
  for (let count = 0; count < LABELS; count++) {
    await page.waitForTimeout(PAUSE);
    const id = await page.locator("#example").getAttribute("data-id");
    await page.locator("#class-buttons button", { hasText: truths.get(id) }).click();
    await page.waitForFunction((id) => document.getElementById("example").dataset.id !== id, id);
  }
  await page.keyboard.press("Alt+g");
  await page.locator("#grid-class").selectOption({ index: classes.indexOf("tulips") });
  await page.mouse.move(0, 0);
  await page.waitForTimeout(10 * PAUSE);
  await page.screenshot({ path: "docs/label.jpg", quality: 92 });

  const inView = (pictures) => pictures.filter((it) => it.getBoundingClientRect().top < innerHeight).map((it) => it.closest(".card").title);
  const licence = readFileSync(join(flowers, "LICENSE.txt"), "utf8").split("\n");
  for (const file of await page.locator("#grid-cards img").evaluateAll(inView)) {
    console.log(licence.find((line) => line.includes(`/${file} `)) ?? `${file} has no credit`);
  }
} finally {
  await Promise.all([server.stop("SIGTERM"), browser.close()]);
  rmSync(folder, { recursive: true });
}
