// The page's picture of a definition, and the operations on it. Scalars are text, as they are spelled in the file.
// The picture only feeds the controls: what is saved is the operations, which the server applies to its own tree.

/** In `form`, `bare` writes numbers and booleans without quotes, and `asJson` writes the data that the text holds. */
export const set = (path, value, form = {}) => ({ verb: "set", path, value, ...form });
export const insert = (path, value) => ({ verb: "insert", path, value });
export const remove = (path) => ({ verb: "delete", path });
/** To another index of its list, or to another key of its mapping. */
export const move = (path, to) => ({ verb: "move", path, value: to });

// An object lists keys that look like numbers first, which would move a row while its name is being typed.
const ORDER = Symbol("order");
const keysOf = (mapping) => mapping[ORDER] ?? Object.keys(mapping);
const mappingOf = (entries) => ({ ...Object.fromEntries(entries), [ORDER]: [...new Set(entries.map(([key]) => key))] });

const isCollection = (node) => typeof node === "object" && node !== null;
export const isMapping = (node) => isCollection(node) && !Array.isArray(node);

/** Undefined for what is absent or null. */
export function at(tree, path) {
  const step = (node, key) => (isCollection(node) && Object.hasOwn(node, key) ? node[key] : undefined);
  return path.reduce(step, tree) ?? undefined;
}

export const textAt = (tree, path) => (isCollection(at(tree, path)) ? "" : String(at(tree, path) ?? ""));
export const itemsAt = (tree, path) => (Array.isArray(at(tree, path)) ? at(tree, path) : []);
export const keysAt = (tree, path) => (isCollection(at(tree, path)) ? keysOf(at(tree, path)) : []);
export const startsWith = (path, prefix) => prefix.every((step, depth) => path[depth] === step);

/** Undefined unless the value is one of YAML's words for a boolean. */
export function truthOf(value) {
  if (/^(true|yes|on|y|t|1)$/i.test(value)) return true;
  return /^(false|no|off|n|f|0)$/i.test(value) ? false : undefined;
}

/** A copy that shares all that is unchanged. */
export function applied(node, operation) {
  const [step, ...rest] = operation.path;
  const inList = typeof step === "number";
  const holder = isCollection(node) && Array.isArray(node) === inList ? node : inList ? [] : {};
  if (rest.length) operation = set([step], applied(at(holder, [step]), { ...operation, path: rest }));
  return (inList ? inItems : inEntries)(holder, step, operation);
}

function inItems(items, index, { verb, value }) {
  if (verb === "insert") return items.toSpliced(index, 0, value);
  if (verb === "set") return items.with(index, value);
  const others = items.toSpliced(index, 1);
  return verb === "move" ? others.toSpliced(value, 0, items[index]) : others;
}

function inEntries(mapping, key, { verb, value }) {
  const entries = keysOf(mapping).map((name) => [name, mapping[name]]);
  if (verb === "set") return mappingOf([...entries, [key, value]]);
  if (verb === "move") return mappingOf(entries.map(([name, item]) => [name === key ? value : name, item]));
  return mappingOf(entries.filter(([name]) => name !== key));
}
