// Plays the sound that is being labeled.

import { make } from "./dom.js";

const audio = make("audio", { controls: true });
/** Counts the sounds that were asked for, so that a slow answer cannot replace a later one. */
let requests = 0;

/** A browser refuses to play until the user has touched the page. The controls then serve. */
export function replay() {
  audio.currentTime = 0;
  audio.play().catch(() => {});
}

/** The player, which starts on an example's sound as soon as that has arrived. @param {number} example */
export function player(example) {
  const request = ++requests;
  URL.revokeObjectURL(audio.src);
  audio.removeAttribute("src");
  audio.load();
  // A browser can seek only in a sound that it holds whole.
  fetch(`sound?example=${example}`)
    .then((answer) => answer.blob())
    .then((sound) => {
      if (request !== requests) return;
      audio.src = URL.createObjectURL(sound);
      if (audio.checkVisibility()) replay();
    })
    // A lost connection has its own banner.
    .catch(() => {});
  return audio;
}

export const pause = () => audio.pause();
