// The file keeps `parameters` apart from `args`; the page shows one list, in which a piece declares its own value.
// These functions give the operations that keep the two in step.

import { state } from "./state.js";
import { at, insert, itemsAt, keysAt, move, remove, set, startsWith, textAt, truthOf } from "./tree.js";

export const hasArgv = (mode) => mode !== "powershell" && mode !== "cmd";

const NESTING_KEYS = ["concat", "file"];
const LAYOUT_KEYS = ["repeat", "join", "json"];

export function kindOf(piece) {
  const has = (key) => at(piece, [key]) !== undefined;
  if (typeof piece === "string" || has("literal")) return "literal";
  if (has("flag")) return "switch";
  return ["concat", "file", "credential", "map", "stdin"].find(has) ?? "variable";
}

/** Each place, within the list at `path`, where a piece names a parameter. */
function uses(tree, path = ["args"]) {
  return itemsAt(tree, path).flatMap((piece, index) => [
    ...["arg", "flag"]
      .filter((key) => at(piece, [key]) !== undefined)
      .map((key) => ({ name: textAt(piece, [key]), piece: [...path, index], key })),
    ...NESTING_KEYS.flatMap((key) => uses(tree, [...path, index, key])),
  ]);
}

export const usesOf = (tree, name) => uses(tree).filter((use) => use.name === name);
export const isUsed = (tree, name) => usesOf(tree, name).length > 0;
const isDeclared = (tree, name) => keysAt(tree, ["parameters"]).includes(name);
const without = (tree, path, keys) =>
  keys.filter((key) => at(tree, [...path, key]) !== undefined).map((key) => remove([...path, key]));

/** Parameters that no piece names, such as those that travel in the JSON on stdin. */
export const looseParameters = (tree) => keysAt(tree, ["parameters"]).filter((name) => !isUsed(tree, name));

export function freeName(tree, stem) {
  let name = stem;
  for (let number = 2; isDeclared(tree, name); number++) name = `${stem}${number}`;
  return name;
}

export const declaring = (name, parameter = { type: "string" }) => set(["parameters", name], parameter, { bare: true });

const variableFor = (name) => `ARG_${name.replace(/\W/g, "_").toUpperCase()}`;
const optionFor = (name) => `--${name.replaceAll("_", "-")}`;

export function adding(tree, path, kind) {
  const name = freeName(tree, kind === "switch" ? "flag" : "value");
  switch (kind) {
    case "concat":
    case "file":
      return [insert(path, { [kind]: [""] })];
    case "credential":
      return [insert(path, { credential: "TOKEN" })];
    case "map":
      return [declaring(name), insert(path, { arg: name, map: { first: [], second: [] } })];
    case "switch":
      return [declaring(name, { type: "boolean" }), insert(path, { flag: name, as: optionFor(name) })];
    case "stdin":
      return [declaring(name), insert(path, { arg: name, stdin: "raw" })];
    default:
      return [declaring(name), insert(path, { arg: name, ...(!hasArgv(tree.mode) && { env: variableFor(name) }) })];
  }
}

/** A parameter goes with the last piece that names it. */
export function removing(tree, path) {
  const names = new Set(
    uses(tree)
      .filter((use) => startsWith(use.piece, path))
      .map((use) => use.name),
  );
  names.delete(at(tree, ["cwd", "arg"]));
  const orphans = [...names].filter((name) => usesOf(tree, name).every((use) => startsWith(use.piece, path)));
  return [remove(path), ...without(tree, ["parameters"], orphans)];
}

/**
 * Typing another parameter's name makes the piece share that one, and shelves its own. Renaming a piece that shares
 * parts it from the others again, with the parameter that it once had under that name, or else with a copy.
 */
export function renaming(tree, shelf, name, to, piece = null) {
  if (to === name) return [];
  const all = usesOf(tree, name);
  const own = all.filter((use) => piece && startsWith(use.piece, piece));
  const pointing = own.map((use) => set([...use.piece, use.key], to));
  const isShared = own.length < all.length;
  const parameter = at(tree, ["parameters", name]);
  if (isDeclared(tree, to)) {
    if (!piece || isShared) return pointing;
    shelf[`parameter/${name}`] = parameter;
    return [...pointing, ...without(tree, ["parameters"], [name])];
  }
  if (isShared) return [...pointing, declaring(to, shelf[`parameter/${to}`] ?? parameter)];
  return [...pointing, ...followingName(tree, name, to)];
}

/** All else in a tool that names a parameter. */
function followingName(tree, name, to) {
  const examples = itemsAt(tree, ["examples"]).map((_, index) => ["examples", index, "args"]);
  const keyedByName = [["approval", "when"], ...examples, ["parameters"]];
  const rules = keysAt(tree, ["parameters"]).flatMap((other) =>
    ["requires", "conflicts"].map((key) => ["parameters", other, key]),
  );
  const mentions = [["cwd", "arg"], ["output", "file"], ...rules].flatMap((path) => [
    path,
    ...itemsAt(tree, path).map((_, index) => [...path, index]),
  ]);
  const canMove = (path) => keysAt(tree, path).includes(name) && !keysAt(tree, path).includes(to);
  return [
    ...mentions.filter((path) => at(tree, path) === name).map((path) => set(path, to)),
    ...keyedByName.filter(canMove).map((path) => move([...path, name], to)),
  ];
}

/** What `adding` proposed from a name follows that name, until it is typed over. */
export function reproposing(tree, piece, name, to) {
  return Object.entries({ env: variableFor, as: optionFor })
    .filter(([key, propose]) => to !== name && at(tree, [...piece, key]) === propose(name))
    .map(([key, propose]) => set([...piece, key], propose(to)));
}

export function keyFits(key, type, items) {
  const types = state.form.typesWithKey[key];
  return !types || types.includes(type) || (type === "array" && types.includes(items ?? "string"));
}

/** Change a parameter's `type` or `items`. What only the former one can have is shelved until the type has it again. */
export function retyping(tree, shelf, name, key, value) {
  const path = ["parameters", name];
  const before = at(tree, path) ?? {};
  if (before[key] === value) return [];
  const after = { ...before, [key]: value };
  const operations = [set([...path, key], value)];
  const shelve = (holder, each, label) => {
    shelf[label] = at(tree, [...holder, each]);
    operations.push(...without(tree, holder, [each]));
  };
  const restore = (holder, each, label) => {
    if (shelf[label] !== undefined) operations.push(set([...holder, each], shelf[label], { bare: true }));
  };

  for (const limit of Object.keys(state.form.typesWithKey)) {
    const [did, does] = [before, after].map(({ type, items }) => keyFits(limit, type, items));
    const isThere = at(before, [limit]) !== undefined;
    if (!does && (did || isThere)) shelve(path, limit, `limit/${name}/${limit}`);
    else if (does && !did && !isThere) restore(path, limit, `limit/${name}/${limit}`);
  }
  const [was, is] = [before, after].map(({ type }) => (type === "array" || type === "object" ? type : "scalar"));
  if (was === is) return operations;
  shelve(path, "default", `default/${name}/${was}`);
  restore(path, "default", `default/${name}/${is}`);

  for (const [number, { piece }] of usesOf(tree, name).entries()) {
    const labelOf = (each) => `layout/${name}/${number}/${each}`;
    if (was === "array") {
      shelf[labelOf("")] = true;
      for (const each of LAYOUT_KEYS) shelve(piece, each, labelOf(each));
    } else if (is === "array" && shelf[labelOf("")]) {
      for (const each of LAYOUT_KEYS) restore(piece, each, labelOf(each));
    } else if (is === "array" && at(tree, [...piece, "map"]) === undefined) {
      operations.push(...layingOut(tree, piece, at(tree, [...piece, "env"]) === undefined ? "each" : "json"));
    }
  }
  return operations;
}

/** How an array's items reach the program: "each", "joined" or "json". */
export function layoutOf(piece, parameter) {
  if (truthOf(piece.json)) return "json";
  if (at(piece, ["join"]) !== undefined) return "joined";
  return (truthOf(piece.repeat) ?? parameter.items === "path") && !piece.env ? "each" : "joined";
}

export function layingOut(tree, path, layout) {
  const separator = at(tree, [...path, "join"]) ?? ",";
  const [key, value] = { each: ["repeat", true], joined: ["join", separator], json: ["json", true] }[layout];
  const others = LAYOUT_KEYS.filter((each) => each !== key);
  return [...without(tree, path, others), set([...path, key], value)];
}

/** Send a value by "argv" or "env". */
export function routing(tree, path, target) {
  if (target === "argv") return without(tree, path, ["env"]);
  const piece = at(tree, path);
  if (at(piece, ["env"]) !== undefined) return [];
  const relaid = truthOf(piece.repeat) ? layingOut(tree, path, "json") : [];
  return [...without(tree, path, ["option"]), ...relaid, set([...path, "env"], variableFor(textAt(piece, ["arg"])))];
}

/** Feed stdin one value ("raw") or all of them ("json"). */
export function feeding(tree, path, what) {
  if (at(tree, [...path, "stdin"]) === what) return [];
  if (what === "json") return [set(path, { stdin: "json" })];
  const [loose] = looseParameters(tree);
  const name = loose ?? freeName(tree, "value");
  return [...(loose === undefined ? [declaring(name)] : []), set(path, { arg: name, stdin: "raw" })];
}
