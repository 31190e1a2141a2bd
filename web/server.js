// Requests to the server, and the latest summary that it gave.

import { byId } from "./dom.js";

/** In milliseconds. While the model is being fitted, its news is fetched sooner. */
const POLL = { idle: 1000, fitting: 80, retry: 300, patience: 15000 };
const GONE = "scant is not answering. Every label shown as saved is in its file. Start the same scant label command again, and this page goes on.";

/** Tells the server which tab is asking, so that two tabs get different examples. */
const tab = Math.random().toString(36).slice(2);
/** @type {((summary: Summary) => void)[]} */
const listeners = [];
/** Rises when a change is sent and again when it is answered. A poll that overlaps either may be out of date. */
let traffic = 0;
let timer = 0;

/** It is there once `start` has returned. @type {Summary} */
export let summary;

export class Offline extends Error {}
/** The request itself was wrong, or is no longer possible. */
export class Refused extends Error {}

/**
 * @param {string} path
 * @param {Record<string, string | number>} parameters
 * @param {RequestInit} [options]
 */
export async function ask(path, parameters = {}, options = {}) {
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  let response, body;
  try {
    response = await fetch(`${path}?${query}`, { signal: AbortSignal.timeout(POLL.patience), ...options });
    body = await response.json();
  } catch (cause) {
    showConnection(GONE);
    throw new Offline(GONE, { cause });
  }
  showConnection(response.status === 401 ? `Not connected: ${body.error}.` : null);
  if (!response.ok) throw new (response.status === 400 ? Refused : Error)(body.error);
  return body;
}

/** @param {string | null} problem */
function showConnection(problem) {
  const banner = byId("offline");
  if (banner.textContent !== (problem ?? "")) banner.textContent = problem;
  banner.hidden = !problem;
  document.body.classList.toggle("is-offline", Boolean(problem));
}

/**
 * If no answer comes, nobody knows whether the change was saved. So it waits, and sends the change again until one does.
 * The server takes a change that comes twice as one.
 * @param {"edit" | "next" | "train"} route
 * @param {{ edit?: Edit, wantsNext?: boolean }} [request]
 * @returns {Promise<Outcome>}
 */
export async function post(route, { edit, wantsNext } = {}) {
  const parameters = { session: summary.session, ...(wantsNext && { tab }) };
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(edit ?? {}), signal: null };
  for (;;) {
    traffic += 1;
    try {
      const outcome = await ask(`api/${route}`, parameters, options).finally(() => (traffic += 1));
      publish(outcome.summary);
      return outcome;
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      await new Promise((resolve) => setTimeout(resolve, POLL.retry));
    }
  }
}

/** @param {Summary} latest */
function publish(latest) {
  // The server has been started again on other data, so all that the page holds may be wrong.
  if (summary && summary.session !== latest.session) return location.reload();
  summary = latest;
  listeners.forEach((listener) => listener(latest));
  pollSoon();
}

function pollSoon() {
  clearTimeout(timer);
  timer = window.setTimeout(poll, summary?.is_fitting || summary?.preparing?.total === 0 ? POLL.fitting : POLL.idle);
}

async function poll() {
  const before = traffic;
  const latest = await ask("api/summary").catch(() => null);
  if (latest && traffic === before) publish(latest);
  else pollSoon();
}

/** @param {(summary: Summary) => void} listener */
export function onSummary(listener) {
  listeners.push(listener);
}

/** Returns once there is a summary. From then on it is kept fresh. */
export async function start() {
  const first = new Promise((resolve) => onSummary(resolve));
  await poll();
  await first;
}
