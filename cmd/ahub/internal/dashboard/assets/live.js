// @ts-check
// Keeps the page's sections as the hub renders them, and says so when it cannot.

import { byId, scrolledToEnd, tellTimes } from "./dom.js";
import { morph } from "./morph.js";

const silenceLimitMs = 15_000; // three of the hub's heartbeats
const redialMs = 1000;
const settleMs = 800;

let heardAt = 0;
let waitingHTML = "";

const messages = byId("messages");
let following = true;

/** Shows the newest message, unless the person has scrolled back. */
function keepUp() {
  if (following) messages.scrollTop = messages.scrollHeight;
}

/** @param {string} html one section */
function show(html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  const fresh = /** @type {HTMLElement} */ (parsed.content.firstElementChild);
  if (fresh.id === "pulse") {
    heardAt = Date.now();
    return setLink("live", "");
  }
  if (fresh.id === "waiting") {
    waitingHTML = html;
    document.title = fresh.dataset.count === "0" ? "ahub" : `(${fresh.dataset.count}) ahub`;
  }
  const focused = document.activeElement?.id;
  const places = new Map(allowButtons().map((button) => [button, placeOf(button)]));

  morph(byId(fresh.id), fresh, document.querySelector("#decisions:hover"));
  tellTimes();

  keepUp();
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  // An Allow that is new or has moved takes no click until it has faded in: that was meant for something else.
  for (const button of allowButtons()) {
    if (places.get(button) !== placeOf(button)) button.animate({ opacity: [0.2, 1] }, settleMs);
  }
}

const allowButtons = () => [...document.querySelectorAll("[data-allows]")];

/** @param {Element} element */
function placeOf(element) {
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x)},${Math.round(y)}`;
}

/** @param {"live" | "stale"} state @param {string} advice */
function setLink(state, advice) {
  const since = heardAt ? `This is the hub as of ${new Date(heardAt).toLocaleTimeString()}. ` : "";
  const outage = advice && since + advice;
  if (document.body.dataset.link === state && byId("outage").textContent === outage) return;
  document.body.dataset.link = state;
  byId("link").textContent = state === "live" ? "Live" : "Stale";
  byId("outage").textContent = outage;
}

function connect() {
  const socket = new WebSocket(`ws://${location.host}/ui/sections`);
  socket.onmessage = (message) => show(message.data);
  socket.onclose = async () => {
    const probe = await fetch("/ui/sections", { method: "HEAD", signal: AbortSignal.timeout(silenceLimitMs) }).catch(() => null);
    setLink("stale", probe?.status === 401
      ? "The session has ended; run ahub ui to start another."
      : "The hub is away. The page reconnects once it is back (ahub up).");
    if (probe?.status !== 401) setTimeout(connect, redialMs);
  };
}

export function goLive() {
  connect();
  messages.addEventListener("scroll", () => (following = scrolledToEnd(messages)));
  addEventListener("resize", keepUp);
  setInterval(() => {
    tellTimes();
    if (document.querySelector("#decisions:not(:hover) > [inert]")) show(waitingHTML);
    if (document.body.dataset.link === "live" && Date.now() - heardAt > silenceLimitMs) {
      setLink("stale", "The hub does not answer; see ahub status.");
    }
  }, 1000);
}
