// @ts-check

/** @param {string} id of an element that page.html has */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} list */
export const scrolledToEnd = (list) => list.scrollHeight - list.scrollTop - list.clientHeight < 4;

/** @param {number} ms @returns {string} that long, rounded down to its largest unit */
export function span(ms) {
  const s = Math.max(0, Math.floor(ms / 1000));
  if (s < 120) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m`;
  return s < 172800 ? `${Math.floor(s / 3600)}h` : `${Math.floor(s / 86400)}d`;
}

/** Words every moment as a distance from now, so that the hub need not push the passing of time. */
export function tellTimes() {
  for (const time of document.querySelectorAll("time")) {
    const { since, until } = time.dataset;
    const age = Date.now() - Number(since ?? until);
    const text = until ? span(-age) : age < 120_000 ? "just now" : `${span(age)} ago`;
    if (time.textContent !== text) time.textContent = text;
  }
}
