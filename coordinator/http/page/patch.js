// Brings what is on the page up to date with a fresh copy, and keeps every node that it can. Scroll positions,
// the focus and selected text belong to nodes, and so they stay. Nodes that are patched must have no handlers.

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/** A node with a key is only ever patched from one with the same key. */
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

function patchAttributes(node, fresh) {
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value; // the page's policy forbids setting that attribute
    else node.setAttribute(name, value);
  }
}

function patchNode(node, fresh) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  patchAttributes(node, fresh);
  patch(node, [...fresh.childNodes]);
}

/** Makes `parent` hold the like of `children`, of which false and null are skipped. */
export function patch(parent, children) {
  const spare = new Map();
  for (const node of parent.childNodes) spare.get(keyOf(node))?.push(node) ?? spare.set(keyOf(node), [node]);
  const wanted = children.filter(Boolean).map((fresh) => {
    const kept = spare.get(keyOf(fresh))?.shift();
    if (kept) patchNode(kept, fresh);
    return kept ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  const focused = document.activeElement; // moving a node takes the focus from it
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}
