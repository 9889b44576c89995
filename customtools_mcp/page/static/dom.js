// Views are functions from state to descriptions of elements; this module makes the DOM match them.
// Elements are kept and patched, so typing never loses focus. A string only ever becomes a text node.

import { guardFocus } from "./focus.js";

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = new Set(["svg", "path"]);

let screen;
const reported = new Set();

/** `selector` is a tag with any classes, as in "button.primary". A `key` prop follows an element that moves. */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, ...[props?.class].flat()].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children: keyed(children, "") };
}

function keyed(children, prefix) {
  return children.flatMap((child, index) => {
    const place = `${prefix}${index}.`;
    if (Array.isArray(child)) return keyed(child, place);
    if (child === null || child === undefined || child === false || child === "") return [];
    if (typeof child !== "object") return { key: place, text: String(child) };
    return { ...child, key: `${child.tag}:${child.props.key ?? place}` };
  });
}

export function mount(root, view, { onDrawn, onError }) {
  screen = { root, view, onDrawn, onError, children: [] };
  redraw();
}

/** A box that has the focus keeps its text, unless the draw is `overTyping`. */
export function redraw({ overTyping = false } = {}) {
  // Removing a focused element fires events in the middle of a draw.
  if (screen.isDrawing) return queueMicrotask(() => redraw({ overTyping }));
  Object.assign(screen, { isDrawing: true, overTyping });
  guarded(draw);
  screen.isDrawing = false;
  guarded(screen.onDrawn);
}

function draw() {
  const restoreFocus = guardFocus();
  const [before, after] = [screen.children, keyed([screen.view()], "")];
  // A patch that fails halfway leaves elements that nothing describes, so the next starts afresh.
  if (!before) screen.root.replaceChildren();
  screen.children = null;
  patchChildren(screen.root, before ?? [], after);
  screen.children = after;
  restoreFocus();
}

/** A fault in `view` stops nothing else. It is reported once, and `standIn` takes its place. */
export function guarded(view, standIn = () => null) {
  try {
    return view();
  } catch (error) {
    if (!reported.has(String(error))) reportError(error);
    reported.add(String(error));
    return standIn(error);
  }
}

/** Do something that changes state, and show the outcome: at once, and again if it takes time. */
export async function act(action) {
  try {
    const pending = action();
    if (pending instanceof Promise) {
      redraw();
      await pending;
    }
  } catch (error) {
    screen.onError(error);
  }
  redraw();
}

export function focusOn(id, { select = false } = {}) {
  redraw();
  const element = document.getElementById(id);
  element?.focus();
  if (select) element?.select?.();
}

function patchChildren(parent, before, after) {
  const staying = new Set(after.map((child) => child.key));
  const earlier = new Map(before.map((child) => [child.key, child]));
  for (const child of before) if (!staying.has(child.key)) child.node.remove();
  let next = parent.firstChild;
  for (const child of after) {
    const old = earlier.get(child.key);
    child.node = old?.node ?? create(child);
    if (child.node === next) next = next.nextSibling;
    else parent.insertBefore(child.node, next);
    patch(child, old);
  }
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  return SVG_TAGS.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function patch({ node, tag, text, props, children }, old) {
  if (!tag) {
    if (text !== old?.text) node.data = text;
    return;
  }
  const { key, value, checked, created, ...attributes } = props;
  for (const name of Object.keys(old?.props ?? {})) if (!(name in props)) assign(node, name, null);
  for (const [name, given] of Object.entries(attributes)) if (given !== old?.props[name]) assign(node, name, given);
  patchChildren(node, old?.children ?? [], children);
  const isBeingTyped = tag === "textarea" && node === document.activeElement && !screen.overTyping;
  if (value !== undefined && !isBeingTyped && (!old || node.value !== value)) node.value = value;
  if (checked !== undefined) node.checked = checked;
  if (!old) created?.(node);
}

function assign(node, name, value) {
  if (name.startsWith("on")) node[name] = value ? (event) => void act(() => value(event)) : null;
  else if (value === null || value === undefined) node.removeAttribute(name);
  else if (typeof value === "boolean" && !name.startsWith("aria-")) node.toggleAttribute(name, value);
  else node.setAttribute(name, value);
}
