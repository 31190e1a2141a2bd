// Finding and making elements. Users' text only ever becomes a text node, never markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 * @returns {T}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element anew, but only if its `facts` have changed, so that focus and selections outlast a refresh.
 * @param {Element} element
 * @param {unknown} facts
 * @param {() => (Node | string)[]} children
 */
export function redraw(element, facts, children) {
  const key = JSON.stringify(facts);
  if (drawnFrom.get(element) !== key) element.replaceChildren(...children());
  drawnFrom.set(element, key);
}

/**
 * Keeps the choice of a list, if that is still among its options.
 * @param {HTMLSelectElement} select
 * @param {[value: string, text: string][]} options
 */
export function offer(select, options) {
  const chosen = select.value;
  redraw(select, options, () => options.map(([value, text]) => make("option", { value, selected: value === chosen }, text)));
}

/**
 * Moves the focus among the cards of a grid, and returns whether the key was an arrow.
 * @param {HTMLElement} grid
 * @param {KeyboardEvent} event
 */
export function moveFocus(grid, event) {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = new Map([["ArrowLeft", -1], ["ArrowRight", 1], ["ArrowUp", -columns], ["ArrowDown", columns]]).get(event.key);
  const cards = [...grid.querySelectorAll("button")];
  const position = cards.findIndex((card) => card === document.activeElement);
  if (step) cards[position < 0 ? 0 : position + step]?.focus();
  return step !== undefined;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A chance as a percentage, which never rounds to certainty. @param {number} share */
export const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;

/**
 * A number with the digits that its `error` leaves some meaning.
 * @param {number} value
 * @param {number} error
 */
export function rounded(value, error) {
  const decimals = error > 0 ? 1 - Math.floor(Math.log10(error)) : 2;
  return decimals > 8 ? value.toPrecision(4) : value.toFixed(Math.max(decimals, 0));
}
