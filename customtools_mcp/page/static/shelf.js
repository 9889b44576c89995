// What a change of type took from a parameter is shelved under its name, but it belongs to that parameter alone.

const KINDS = ["limit", "default", "layout"];

/** A renamed parameter takes what was shelved for it along, and a new one starts with nothing. */
export function followNames(shelf, operations) {
  for (const { verb, path, value } of operations) {
    if (path.length !== 2 || path[0] !== "parameters") continue;
    if (verb === "set") forget(shelf, path[1]);
    if (verb === "move") copy(shelf, path[1], value);
  }
}

function labelsOf(shelf, name) {
  return Object.keys(shelf).filter((label) => KINDS.some((kind) => label.startsWith(`${kind}/${name}/`)));
}

function forget(shelf, name) {
  for (const label of labelsOf(shelf, name)) delete shelf[label];
}

/** The former name keeps its own, since each keystroke of a rename starts from there again. */
function copy(shelf, name, to) {
  forget(shelf, to);
  for (const label of labelsOf(shelf, name)) shelf[label.replace(`/${name}/`, () => `/${to}/`)] = shelf[label];
}
