// Starting `scant label` and a browser, for the page's tests and its benchmark.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium, firefox } from "playwright-core";

export const IS_FIREFOX = process.env.PAGE_BROWSER === "firefox";

/** Chromium, or Firefox where PAGE_BROWSER says so. tests/cli/browser.rs tries the same Chromiums. */
export function launchBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = IS_FIREFOX ? ["firefox-esr", "firefox"] : [process.env.CHROMIUM ?? "chromium", "chromium-browser", "google-chrome"];
  const apps = IS_FIREFOX ? ["Firefox"] : ["Google Chrome", "Chromium"];
  const onMacOS = ["/", homedir()].flatMap((root) => apps.map((app) => join(root, `Applications/${app}.app/Contents/MacOS/${app}`)));
  const executablePath = [...names.flatMap((name) => folders.map((folder) => resolve(folder, name))), ...onMacOS].find(existsSync);
  if (!executablePath) throw new Error(IS_FIREFOX ? "install Firefox" : "install Chromium, or name it in CHROMIUM");
  // This channel drives an ordinary Firefox through WebDriver BiDi. From 1.65 on, Playwright needs a command that Firefox 153 lacks.
  if (IS_FIREFOX) return firefox.launch({ executablePath, channel: "moz-firefox" });
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Returns once the server has printed its address.
 * @param {string[]} command The program and its arguments.
 * @param {string} folder It runs here, and keeps its cache here.
 */
export async function startServer([program, ...flags], folder) {
  const env = { ...process.env, SCANT_DEVICE: "cpu", SCANT_CACHE: join(folder, "cache") };
  const child = spawn(program, flags, { cwd: folder, env });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  /** @param {NodeJS.Signals} signal */
  const stop = (signal) => (child.kill(signal), exited);
  for await (const address of createInterface(child.stdout)) return { address, stop, child };
  await exited;
  throw new Error(`scant printed no address: ${log}`);
}
