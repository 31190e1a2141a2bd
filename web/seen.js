// An action applies only to what has been on the screen long enough to be seen.

/** In milliseconds. Nobody sees an example and answers sooner, but the second of two hurried presses comes sooner. */
export const DWELL = 300;

/**
 * Calls `onSeen` for each card once it has been in view for that long, with its picture loaded.
 * Returns a function that stops watching.
 * @param {HTMLElement[]} cards
 * @param {(card: Element) => void} onSeen
 */
export function watch(cards, onSeen) {
  /** @type {Map<Element, number>} */
  const timers = new Map();
  const observer = new IntersectionObserver((entries) => {
    for (const { target, intersectionRatio } of entries) {
      clearTimeout(timers.get(target));
      if (intersectionRatio >= 0.5) timers.set(target, window.setTimeout(() => onSeen(target), DWELL));
    }
  }, { threshold: 0.5 });
  let isStopped = false;
  for (const card of cards) {
    const picture = card.querySelector("img");
    const observe = () => isStopped || observer.observe(card);
    if (picture && !picture.complete) picture.addEventListener("load", observe);
    else observe();
  }
  return () => {
    isStopped = true;
    observer.disconnect();
    timers.forEach((timer) => clearTimeout(timer));
  };
}

// The first click of a double click changes what is under the pointer, so the second is meant for nothing there.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
