// One tool, or the file's settings: what the file has, and what has been done to it since.

import { applied, at, remove, set, textAt } from "./tree.js";

let serial = 0;

export class Card {
  id = `card-${++serial}`;
  steps = [];
  remainder = null; // The free-form block, once it is typed in.
  removed = false;
  open = false;
  unfolded = new Set(); // The ids of the help texts and further fields that are showing.
  programs = {}; // By mode: what it had when it was left, for a change of mind.
  fromServer = { remainder: null, shape: null, shapeIsCurrent: false };

  constructor({ tree, fitsForm, index = null, source = null, isNew = false }, predecessor = null) {
    Object.assign(this, { base: tree, fitsForm, index, source, isNew });
    for (const key of predecessor ? ["id", "open", "fromServer"] : []) this[key] = predecessor[key];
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

  get isTouched() {
    return this.isNew || this.removed || this.steps.length > 0 || this.remainder !== null || this.source !== null;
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
    if (operations.length) this.steps.push({ field, operations, tree: operations.reduce(applied, this.tree) });
  }

  /** Give a key a value, or with undefined none. */
  put(path, value, { bare = false } = {}) {
    const spelling = (each) => JSON.stringify(typeof each === "boolean" ? String(each) : each);
    const plan = (tree) => {
      if (spelling(at(tree, path)) === spelling(value)) return [];
      return [value === undefined ? remove(path) : set(path, value, bare)];
    };
    this.edit(plan, this.idOf(path));
  }

  toggle(id) {
    if (!this.unfolded.delete(id)) this.unfolded.add(id);
  }

  /** Marks what a save is about to send. The result is called with the saved tool, and keeps what was done since. */
  checkpoint() {
    const { remainder, steps } = this;
    const sent = steps.length;
    if (sent) steps[sent - 1].field = null;
    return ({ tree, fitsForm }, index) => {
      Object.assign(this, { base: tree, fitsForm, index, source: null, isNew: false, steps: this.steps.slice(sent) });
      if (remainder === null || this.remainder !== remainder) return;
      this.fromServer.remainder = remainder;
      this.remainder = null;
    };
  }

  toJSON() {
    const { index, source, remainder, removed, open } = this;
    return { index, source, remainder, removed, open, operations: this.steps.flatMap((step) => step.operations) };
  }
}
