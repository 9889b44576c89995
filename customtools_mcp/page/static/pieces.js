// The file keeps `parameters` apart from `args`; the page shows one list, in which a piece declares its own value.
// These functions give the operations that keep the two in step.

import { state } from "./state.js";
import { at, insert, itemsAt, keysAt, move, remove, set, startsWith, textAt, truthOf } from "./tree.js";

export const hasArgv = (mode) => mode !== "powershell" && mode !== "cmd";

export function kindOf(piece) {
  const has = (key) => at(piece, [key]) !== undefined;
  if (typeof piece === "string" || has("literal")) return "literal";
  if (has("flag")) return "switch";
  if (has("concat")) return "concat";
  return has("stdin") ? "stdin" : "variable";
}

/** Each place, within the list at `path`, where a piece names a parameter. */
function uses(tree, path = ["args"]) {
  return itemsAt(tree, path).flatMap((piece, index) => [
    ...["arg", "flag"]
      .filter((key) => at(piece, [key]) !== undefined)
      .map((key) => ({ name: textAt(piece, [key]), piece: [...path, index], key })),
    ...uses(tree, [...path, index, "concat"]),
  ]);
}

const usesOf = (tree, name) => uses(tree).filter((use) => use.name === name);
const isDeclared = (tree, name) => keysAt(tree, ["parameters"]).includes(name);
const without = (tree, path, keys) =>
  keys.filter((key) => at(tree, [...path, key]) !== undefined).map((key) => remove([...path, key]));

/** Parameters that no piece names, such as those that travel in the JSON on stdin. */
export const looseParameters = (tree) => keysAt(tree, ["parameters"]).filter((name) => !usesOf(tree, name).length);

export function freeName(tree, stem) {
  let name = stem;
  for (let number = 2; isDeclared(tree, name); number++) name = `${stem}${number}`;
  return name;
}

export const declaring = (name, type = "string") => set(["parameters", name], { type });

const variableFor = (name) => `ARG_${name.replace(/\W/g, "_").toUpperCase()}`;
const optionFor = (name) => `--${name.replaceAll("_", "-")}`;

export function adding(tree, path, kind) {
  const name = freeName(tree, kind === "switch" ? "flag" : "value");
  switch (kind) {
    case "literal":
      return [insert(path, "")];
    case "concat":
      return [insert(path, { concat: [""] })];
    case "switch":
      return [declaring(name, "boolean"), insert(path, { flag: name, as: optionFor(name) })];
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
  const orphans = [...names].filter((name) => usesOf(tree, name).every((use) => startsWith(use.piece, path)));
  return [remove(path), ...without(tree, ["parameters"], orphans)];
}

/** Typing another parameter's name makes the piece share that one. */
export function renaming(tree, name, to, piece = null) {
  if (to === name) return [];
  const all = usesOf(tree, name);
  const own = all.filter((use) => piece && startsWith(use.piece, piece));
  const point = (use) => set([...use.piece, use.key], to);
  if (isDeclared(tree, to)) {
    const isLastUse = own.length > 0 && own.length === all.length;
    return [...own.map(point), ...without(tree, ["parameters"], isLastUse ? [name] : [])];
  }
  const examples = itemsAt(tree, ["examples"]).map((_, index) => ["examples", index, "args"]);
  const holders = [["parameters"], ...examples].filter((path) => keysAt(tree, path).includes(name));
  return [
    ...all.map(point),
    ...holders.filter((path) => !keysAt(tree, path).includes(to)).map((path) => move([...path, name], to)),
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

/** Change a parameter's `type` or `items`, and drop what only the former one could have. */
export function retyping(tree, name, key, value) {
  const path = ["parameters", name];
  const before = at(tree, path) ?? {};
  if (before[key] === value) return [];
  const { type, items } = { ...before, [key]: value };
  const operations = [set([...path, key], value)];
  operations.push(
    ...without(
      tree,
      path,
      Object.keys(before).filter((each) => !keyFits(each, type, items)),
    ),
  );
  if ((before.type === "array") === (type === "array")) return operations;
  const relaid = ({ piece }) => {
    if (type !== "array") return without(tree, piece, ["repeat", "join", "json"]);
    return layingOut(tree, piece, at(tree, [...piece, "env"]) === undefined ? "each" : "json");
  };
  return [...operations, ...without(tree, path, ["default"]), ...usesOf(tree, name).flatMap(relaid)];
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
  const others = ["repeat", "join", "json"].filter((each) => each !== key);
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

/** Turn a command line that was typed as the program into the program and literals. */
export function splitting(tree) {
  const words = textAt(tree, ["executable"]).match(/(?:"[^"]*"|'[^']*'|\S)+/g);
  const [program, ...literals] = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  return [set(["executable"], program), ...literals.map((literal, index) => insert(["args", index], literal))];
}
