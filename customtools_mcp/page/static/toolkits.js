// The operations on `use`: which toolkits and files a file serves, and what it overrides in their tools.

import { putting } from "./card.js";
import { applied, at, isMapping, keysAt, remove, set } from "./tree.js";

const asList = (value) => [value ?? []].flat();

export function toolkitsIn(tree) {
  const use = at(tree, ["use"]);
  return isMapping(use) ? keysAt(tree, ["use"]) : asList(use).filter((name) => typeof name === "string");
}

/** A list of names has no place for choices, so it becomes a mapping before `plan` makes one. */
function inMapping(tree, plan) {
  const names = toolkitsIn(tree);
  if (isMapping(at(tree, ["use"])) || !names.length) return plan(tree);
  const respelling = set(["use"], Object.fromEntries(names.map((name) => [name, {}])));
  const operations = plan(applied(tree, respelling));
  return operations.length ? [respelling, ...operations] : [];
}

export function using(tree, toolkit, shelf) {
  const choices = shelf[`use/${toolkit}`] ?? {};
  const isListed = Array.isArray(at(tree, ["use"])) && !Object.keys(choices).length;
  if (isListed) return [set(["use"], [...toolkitsIn(tree), toolkit])];
  return inMapping(tree, () => [set(["use", toolkit], choices, { bare: true })]);
}

export function noLongerUsing(tree, toolkit, shelf) {
  shelf[`use/${toolkit}`] = at(tree, ["use", toolkit]);
  const others = toolkitsIn(tree).filter((name) => name !== toolkit);
  if (!others.length) return [remove(["use"])];
  return [isMapping(at(tree, ["use"])) ? remove(["use", toolkit]) : set(["use"], others)];
}

/** `path` leads to one key of one tool. The last override to go takes its empty mappings along. */
export const overriding = (tree, path, value, form) =>
  inMapping(tree, (mapped) => {
    const isAlone = (depth) => keysAt(mapped, path.slice(0, depth - 1)).length === 1;
    if (value !== undefined) return putting(mapped, path, value, form);
    if (!keysAt(mapped, path.slice(0, -1)).includes(path.at(-1))) return [];
    let depth = path.length;
    while (depth > 3 && isAlone(depth)) depth--;
    return [remove(path.slice(0, depth))];
  });

export function isLeftOut(tree, toolkit, tool) {
  const only = at(tree, ["use", toolkit, "only"]);
  return only !== undefined && !asList(only).includes(tool);
}

export function takingIn(tree, toolkit, tool) {
  const path = ["use", toolkit, "only"];
  return isLeftOut(tree, toolkit, tool) ? [set(path, [...asList(at(tree, path)), tool])] : [];
}

export const makingRoomForChoices = (tree, toolkit) =>
  isMapping(at(tree, ["use"])) ? [] : inMapping(tree, () => [set(["use", toolkit], {})]);
