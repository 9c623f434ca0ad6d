// @ts-check
// Connects the pointer and the keyboard.

import { byId } from "./dom.js";
import { dialog, find, open, openFrom, report, submit } from "./forms.js";
import { goLive } from "./live.js";
import { switchTo } from "./projects.js";

/** No key decides anything. @type {Map<string, () => void>} */
const shortcuts = new Map([
  ["n", () => byId("new-task").click()],
  ["/", () => byId("say").focus()],
  ["f", () => byId("find").focus()],
  ["p", () => openFrom("/ui/projects")],
  ["w", () => byId("waiting").focus()],
  ["b", () => byId("board").focus()],
]);

document.addEventListener("submit", submit);
byId("close").addEventListener("click", () => dialog.close());
byId("outcome").addEventListener("click", () => report("", false));

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const project = target.closest("[data-project]")?.getAttribute("data-project");
  if (project) switchTo(project);
  if (target.closest("#switch")) openFrom("/ui/projects");
  const opener = target.closest("[data-opens]");
  const named = opener?.getAttribute("data-opens");
  const sheet = named ? byId(named) : opener?.nextElementSibling;
  if (sheet) open(sheet);
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || dialog.open) return;
  if (event.key === "Escape") {
    report("", false);
    target.blur();
  } else if (target.id === "say" && event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    target.closest("form")?.requestSubmit();
  } else if (target.id === "find" && event.key === "Enter") {
    find(/** @type {HTMLInputElement} */ (target).value);
  } else if (shortcuts.has(event.key) && !target.matches("input, textarea, select")) {
    event.preventDefault();
    shortcuts.get(event.key)?.();
  }
});

goLive();
