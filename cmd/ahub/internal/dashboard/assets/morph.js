// @ts-check
// Brings an element up to date in place, so that focus, scroll, selection and what is typed survive.

/**
 * @param {Element} shown
 * @param {Element} fresh is used up
 * @param {Element | null} pinned a list whose items must keep their places
 */
export function morph(shown, fresh, pinned) {
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  if (shown === pinned) extend(shown, fresh);
  else if (shown.localName !== "time") morphChildren(shown, fresh, pinned); // the page words times itself
}

/** @param {Node} node @returns {string} what a node must share with the one that it stands for */
const keyOf = (node) => (node instanceof Element && node.id ? `#${node.id}` : node.nodeName);

/** @param {Element} shown @param {Element} fresh @param {Element | null} pinned */
function morphChildren(shown, fresh, pinned) {
  const spare = Map.groupBy([...shown.childNodes], keyOf);
  const pairs = [...fresh.childNodes].map((node) => ({ node, old: spare.get(keyOf(node))?.shift() }));
  // Removing first means that what stays need not move, which would cost it its focus and scroll.
  for (const node of [...spare.values()].flat()) node.remove();
  let next = shown.firstChild;
  for (const { node, old } of pairs) {
    if (old && old === next) next = old.nextSibling;
    else shown.insertBefore(old ?? node.cloneNode(true), next); // a moved option would bring its selection along
    if (old instanceof Element && node instanceof Element) morph(old, node, pinned);
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
}

/**
 * Leaves the items that have gone where they are, inert, and adds new ones at the end.
 * @param {Element} shown @param {Element} fresh
 */
function extend(shown, fresh) {
  const items = new Map([...fresh.children].map((item) => [item.id, item]));
  for (const old of shown.children) {
    const item = items.get(old.id);
    if (item) morph(old, item, null);
    else old.setAttribute("inert", "");
    items.delete(old.id);
  }
  shown.append(...items.values());
}
