// A whole command line that was typed as the program, turned into what its author meant. The server reads the line.

import { call } from "./api.js";
import { declaring } from "./pieces.js";
import { insert, keysAt, remove, set, textAt } from "./tree.js";

export const lineOf = (tree) => textAt(tree, ["executable"]);

/** The answer is also kept in `card.split`. There is none if the line has changed meanwhile. */
export async function askHowToSplit(card) {
  const line = lineOf(card.tree);
  card.split = { ...card.split, line }; // The last answer stays on the screen, so that typing doesn't flicker.
  const answer = await call("split", { line });
  if (line !== lineOf(card.tree)) return null;
  card.split = { ...answer, line };
  return answer;
}

export function splitting(tree, { program, source, pieces, names }) {
  const asBash = [remove(["executable"]), set(["mode"], "bash"), set(["command"], source)];
  const isNew = (name) => !keysAt(tree, ["parameters"]).includes(name);
  return [
    ...(source ? asBash : [set(["executable"], program)]),
    ...names.filter(isNew).map((name) => declaring(name, { type: "string", required: true })),
    ...pieces.map((piece, index) => insert(["args", index], piece)),
  ];
}
