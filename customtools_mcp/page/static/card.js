// One tool, or the file's settings: what the file has, and what has been done to it since.

import { followNames } from "./shelf.js";
import { applied, at, keysAt, remove, set, textAt } from "./tree.js";

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export class Card {
  unfolded = new Set(); // The ids of the help texts and further fields that are showing.
  blankRow = null; // Where a literal is about to be typed. It is no argument until then.
  clashes = new Map(); // By a box's id: the error for a `word` that the Choice at `path` already has.
  split = null; // What the server makes of the command line that was typed as the program.
  fromServer = { otherKeys: null, shape: null, shapeIsCurrent: false };

  /** A card takes over from its `predecessor`, so that a save or a merge doesn't fold it or take its focus. */
  constructor(given, predecessor = null) {
    const { tree, fitsForm, index = null, source = null, operations = [], otherKeys = {}, removed = false } = given;
    Object.assign(this, { base: tree, fitsForm, index, source, otherKeys, removed });
    this.steps = operations.length ? [{ field: null, operations, tree: given.edited }] : [];
    this.id = given.id || predecessor?.id || `card-${newId()}`;
    this.open = predecessor?.open ?? given.open ?? false;
    // What a control had to take out, such as a shell's limits, so that a change of mind can bring it back.
    this.shelf = predecessor?.shelf ?? given.shelf ?? {};
    if (predecessor) Object.assign(this, { unfolded: predecessor.unfolded, fromServer: predecessor.fromServer });
  }

  get tree() {
    return this.steps.at(-1)?.tree ?? this.base;
  }

  get name() {
    return textAt(this.tree, ["name"]);
  }

  get mode() {
    return textAt(this.tree, ["mode"]) || "executable";
  }

  /** What the server calls a tool's card. */
  get key() {
    return this.index ?? `new ${this.id}`;
  }

  get isTouched() {
    return this.removed || this.steps.length > 0 || Object.keys(this.otherKeys).length > 0 || this.source !== null;
  }

  /** The errors that the server can't know of, since what was typed can't be put in the tree. */
  get objections() {
    return [...this.clashes.keys()].map((id) => this.clashAt(id)).filter(Boolean);
  }

  clashAt(id) {
    const clash = this.clashes.get(id);
    return clash && keysAt(this.tree, clash.path).includes(clash.word) ? clash : null;
  }

  idOf(path) {
    return [this.id, ...path.map(encodeURIComponent)].join("/");
  }

  /**
   * `plan` gives operations for a tree. Successive edits in one `field` replace each other, so what is passed on the
   * way, such as a half-typed name that another parameter has, leaves no trace.
   */
  edit(plan, field = null) {
    if (field !== null && this.steps.at(-1)?.field === field) this.steps.pop();
    const operations = plan(this.tree);
    followNames(this.shelf, operations);
    if (operations.length) this.steps.push({ field, operations, tree: operations.reduce(applied, this.tree) });
  }

  /** Give a key a value, or with undefined none. */
  put(path, value, form = {}) {
    this.edit((tree) => putting(tree, path, value, form), this.idOf(path));
  }

  toggle(id) {
    if (!this.unfolded.delete(id)) this.unfolded.add(id);
  }

  toJSON() {
    const { id, index, source, otherKeys, removed, open, shelf } = this;
    const operations = this.steps.flatMap((step) => step.operations);
    return { id, index, source, otherKeys, removed, open, shelf, operations };
  }
}

export function putting(tree, path, value, form = {}) {
  const spelling = (each) => JSON.stringify(typeof each === "boolean" ? String(each) : each);
  if (spelling(at(tree, path)) === spelling(value)) return [];
  return [value === undefined ? remove(path) : set(path, value, form)];
}
