// Makes the page look like a new one from the server, by changing only what differs.
// Nodes that stay keep their focus, their selection and what has been typed in them.
import { localize } from "./times.js";

export function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  localize(page);
  return page;
}

// These attributes are the viewer's own state, of which the server knows nothing.
const viewers = new Set(["open", "aria-busy", "data-above", "data-replaced"]);

const isStill = (node) => node.hasAttribute?.("data-still");
const holdsMenu = (node) => node.matches?.(".menu[open], :has(.menu[open])");
const idOf = (node) => node.getAttribute?.("id"); // the property, of a form with a field named id, is that field
const isSame = (a, b) => a.nodeName === b.nodeName && idOf(a) === idOf(b);

export function merge(shown, wanted) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  if (isStill(shown) || shown.isEqualNode(wanted)) return;
  for (const { name } of [...shown.attributes]) {
    if (!wanted.hasAttribute(name) && !viewers.has(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const defaultOption = getDefaultOption(shown);
  mergeChildren(shown, wanted);
  const newDefaultOption = getDefaultOption(shown);
  if (newDefaultOption !== defaultOption && newDefaultOption) newDefaultOption.selected = true;
}

// A select ignores a change of the attribute "selected" on an option that the user has selected or deselected.
const getDefaultOption = (element) => (element.matches("select") ? element.querySelector("[selected]") : null);

// A child with an ID is matched by that, and any other by its place among its like. None is moved, which would blur it.
function mergeChildren(shown, wanted) {
  const unmatched = [...shown.childNodes];
  const ids = new Set([...wanted.children].map(idOf).filter(Boolean));
  const drop = (node) => (ids.has(idOf(node)) || !(isStill(node) || holdsMenu(node))) && node.remove();
  for (const child of [...wanted.childNodes]) {
    const at = findMatch(unmatched, child, ids);
    if (at < 0) {
      shown.insertBefore(child, unmatched[0] ?? null);
      continue;
    }
    const passed = unmatched.splice(0, at + 1);
    merge(passed.pop(), child);
    passed.forEach(drop);
  }
  unmatched.forEach(drop);
}

// A child with no ID looks no further than the next node that is wanted for its own, and text no further than the next node.
function findMatch(nodes, child, ids) {
  for (const [at, node] of nodes.entries()) {
    if (isSame(node, child)) return at;
    if (child.nodeType !== Node.ELEMENT_NODE || (!idOf(child) && ids.has(idOf(node)))) break;
  }
  return -1;
}
