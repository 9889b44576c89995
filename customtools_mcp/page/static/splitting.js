// A whole command line that was typed as the program, turned into what its author meant.

import { declaring } from "./pieces.js";
import { at, insert, keysAt, remove, set, textAt } from "./tree.js";

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
const SEGMENT = /"([^"]*)"|'([^']*)'|([^"']+|["'])/g;
// {name}, {{name}}, <name> and <<name>>, but not git's @{u}, curl's %{url} or a shell's ${HOME}.
const PLACEHOLDER = /(?<![$@^%{<])(?:\{\{ *([a-z_][\w-]*) *\}\}|\{([a-z_][\w-]*)\}|<<?([a-z_][\w-]*)>>?)/gi;

/** The text in order, as {text} and {name}, each with the quote that it stood in. Single quotes hold only text. */
function partsOf(text) {
  return [...text.matchAll(SEGMENT)].flatMap(([, doubled, single, bare]) => {
    if (single !== undefined) return { text: single, quote: "'" };
    const [segment, quote] = doubled === undefined ? [bare, ""] : [doubled, '"'];
    const parts = [];
    let from = 0;
    for (const found of segment.matchAll(PLACEHOLDER)) {
      parts.push({ text: segment.slice(from, found.index), quote }, { name: found[1] ?? found[2] ?? found[3] });
      from = found.index + found[0].length;
    }
    parts.push({ text: segment.slice(from), quote });
    return parts.length > 1 ? parts.filter((part) => part.text !== "") : parts;
  });
}

const lineOf = (tree) => textAt(tree, ["executable"]).trim();

/** Whether the line does something that only a shell does: pipes, redirection, variables, globs. */
export function needsShell(tree) {
  const line = lineOf(tree);
  const isSyntax = ({ text = "", quote }) => {
    if (quote === "'") return false;
    return /\$[\w{(]|`/.test(text) || (!quote && /[|&;<>*]|\s~/.test(text));
  };
  return /^\w+=/.test(line) || partsOf(line).some(isSyntax);
}

export const splitting = (tree) => (needsShell(tree) ? asBash(tree) : asPieces(tree));

function declarations(tree, names) {
  const isNew = (name) => !keysAt(tree, ["parameters"]).includes(name);
  return names.filter(isNew).map((name) => declaring(name, { type: "string", required: true }));
}

const namesIn = (parts) => [...new Set(parts.map((part) => part.name).filter(Boolean))];
const textOf = (parts) => parts.map((part) => part.text).join("");
const inFront = (pieces) => pieces.map((piece, index) => insert(["args", index], piece));

function asPieces(tree) {
  const [program, ...words] = lineOf(tree).match(WORD);
  const parts = words.map(partsOf);
  return [
    set(["executable"], program.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")),
    ...declarations(tree, namesIn(parts.flat())),
    ...inFront(parts.map(pieceOf)),
  ];
}

function pieceOf(parts) {
  const values = parts.filter((part) => part.name);
  if (values.length === 0) return textOf(parts);
  if (values.length > 1) return { concat: parts.map(({ name, text }) => (name ? { arg: name } : text)) };
  const place = parts.indexOf(values[0]);
  const [prefix, suffix] = [textOf(parts.slice(0, place)), textOf(parts.slice(place + 1))];
  return { arg: values[0].name, ...(prefix && { prefix }), ...(suffix && { suffix }) };
}

/** A value never becomes source: it arrives as "$1", "$2" and so on. */
function asBash(tree) {
  const parts = partsOf(lineOf(tree));
  const names = namesIn(parts);
  const source = ({ name, text, quote }) => {
    if (!name) return quote + text + quote;
    const number = names.indexOf(name) + 1;
    return number < 10 ? `"$${number}"` : `"\${${number}}"`;
  };
  return [
    ...(at(tree, ["executable"]) === undefined ? [] : [remove(["executable"])]),
    set(["mode"], "bash"),
    set(["command"], parts.map(source).join("")),
    ...declarations(tree, names),
    ...inFront(names.map((name) => ({ arg: name }))),
  ];
}
