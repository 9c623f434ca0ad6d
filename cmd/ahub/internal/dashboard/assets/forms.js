// @ts-check
// Sends forms to the hub. A form's data-op names a command, and its fields are the arguments.

import { byId, scrolledToEnd, tellTimes } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLButtonElement | HTMLSelectElement | HTMLTextAreaElement} Field */

const outcomeMs = 4000;
const answerLimitMs = 30_000;

export const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));

/** The request ids of commands that may have taken effect: sent again, they do so once. @type {Map<string, string>} */
const unanswered = new Map();
/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();
let outcomeTimer = 0;

/** Opens a copy of sheet, which no update touches. @param {Element} sheet */
export function open(sheet) {
  byId("sheet").replaceChildren(...sheet.cloneNode(true).childNodes);
  byId("refusal").textContent = "";
  const peers = [.../** @type {HTMLSelectElement} */ (byId("recipients")).options].slice(1);
  dialog.querySelector("[data-peers]")?.append(...peers.map((peer) => new Option(peer.value)));
  dialog.showModal();
}

/** Returns null, and says so, if the hub is away. @param {string} path */
export async function ask(path, method = "GET") {
  const answer = await fetch(path, { method, signal: AbortSignal.timeout(answerLimitMs) }).catch(() => null);
  if (answer?.ok || answer?.status === 422) return answer;
  report("the hub did not answer; try again once it is back", true);
  return null;
}

/** Opens the tasks that match. @param {string} words */
export const find = (words) => openFrom(`/ui/found?${new URLSearchParams({ words })}`);

/** Opens a sheet that the hub renders. @param {string} path */
export async function openFrom(path) {
  const answer = await ask(path);
  if (!answer) return;
  const sheet = document.createElement("div");
  sheet.innerHTML = await answer.text();
  open(sheet);
  tellTimes();
}

/** A refusal stays until it is dismissed or replaced. @param {string} text @param {boolean} refused */
export function report(text, refused) {
  if (refused && dialog.open) {
    byId("refusal").textContent = text;
    return;
  }
  clearTimeout(outcomeTimer);
  byId("outcome").textContent = text;
  byId("outcome").classList.toggle("refused", refused);
  if (text && !refused) outcomeTimer = setTimeout(report, outcomeMs, "", false);
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
function argumentsOf(form, button) {
  const filled = [...new FormData(form, button)].filter(([, value]) => value !== "");
  return Object.fromEntries(filled.map(([name, value]) => {
    const { dataset } = /** @type {Field} */ (form.querySelector(`[name="${name}"]`));
    return [name, "json" in dataset ? JSON.parse(String(value)) : "list" in dataset ? [value] : value];
  }));
}

/** @param {HTMLElement | null} button @returns {string} why it may not allow its request yet */
function objection(button) {
  if (!button?.hasAttribute("data-allows")) return "";
  if (button.getAnimations().length > 0) return "that request has only just appeared there; read it, then allow it";
  const payload = button.closest("article")?.querySelector("pre");
  return payload && !scrolledToEnd(payload) ? "scroll to the end of the request before you allow it" : "";
}

/** @param {SubmitEvent} event */
export async function submit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (sending.has(form)) return;
  const why = objection(event.submitter);
  if (why) return report(why, true);

  const command = { op: form.dataset.op, args: argumentsOf(form, event.submitter) };
  const key = JSON.stringify(command);
  const caller = unanswered.get(key) ?? crypto.randomUUID();
  unanswered.set(key, caller);
  sending.add(form);
  try {
    const answer = await fetch("/ui/do", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...command, id: { caller, seq: 1 } }),
      signal: AbortSignal.timeout(answerLimitMs),
    });
    const text = await answer.text();
    if (answer.ok || answer.status === 422) unanswered.delete(key);
    if (answer.ok && dialog.contains(form)) dialog.close();
    const typed = form.querySelector("textarea");
    if (answer.ok && typed?.value.startsWith(command.args.text)) typed.value = typed.value.slice(command.args.text.length);
    report(text, !answer.ok);
  } catch {
    report("the hub did not answer; try again once it is back, and it takes effect only once", true);
  } finally {
    sending.delete(form);
  }
}
