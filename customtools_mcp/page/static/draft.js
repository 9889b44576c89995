// One file's cards, and what the server says of them.

import { call } from "./api.js";
import { Card } from "./card.js";

/** A card takes over from the one of its name among `earlier`, so that a reload doesn't fold or move it. */
function cardsOf(opening, earlier = []) {
  const byName = Map.groupBy(earlier, (card) => card.base?.name);
  return opening.tools.map((tool, index) => new Card({ ...tool, index }, byName.get(tool.tree?.name)?.shift()));
}

export class Draft {
  #reviewed = null; // The request that the findings answer.
  #isReviewing = false;
  #isChanged = false;
  findings = [];

  constructor(opening, earlier = null) {
    this.#stand(opening);
    this.cards = cardsOf(opening, earlier?.cards);
    this.settings = new Card(opening.settings, earlier?.settings);
  }

  #stand({ file, files, revision, isReadable }) {
    Object.assign(this, { file, files, revision, isReadable });
  }

  /** The tools that a save would write, in order. The server names them by their position in this. */
  get tools() {
    return this.cards.filter((card) => !card.removed);
  }

  get errors() {
    return this.findings.filter((finding) => finding.severity === "error");
  }

  get isReviewed() {
    return this.#reviewed === JSON.stringify(this);
  }

  get isDirty() {
    const isTouched = [this.settings, ...this.cards].some((card) => card.isTouched);
    return isTouched && (this.#isChanged || !this.isReviewed);
  }

  get needsReview() {
    return !this.#isReviewing && !this.isReviewed;
  }

  get #edited() {
    return this.cards.filter((card) => card.open || card.isTouched);
  }

  toJSON() {
    return { file: this.file, revision: this.revision, tools: this.#edited, settings: this.settings };
  }

  add(mode) {
    const card = new Card({ tree: {}, fitsForm: true, isNew: true });
    if (mode !== "executable") card.put(["mode"], mode);
    card.open = true;
    this.cards.push(card);
    return card;
  }

  named(name) {
    return this.tools.find((card) => card.name === name);
  }

  /** Each takes the place of the tool of its name, or else goes at the end. */
  take(imported) {
    for (const tool of imported) {
      const replaced = this.named(tool.tree.name);
      const card = new Card({ ...tool, index: replaced?.index }, replaced);
      if (replaced) this.cards[this.cards.indexOf(replaced)] = card;
      else this.cards.push(card);
    }
  }

  async review() {
    const [request, tools] = [JSON.stringify(this), this.tools];
    const cardOf = (name) => (name === "settings" ? this.settings : tools[name]);
    this.#isReviewing = true;
    try {
      const { changed, findings, remainders, shapes } = await call("review", { draft: this });
      this.#isChanged = changed;
      this.findings = findings.map((finding) => ({ ...finding, card: cardOf(finding.card) }));
      for (const [name, remainder] of Object.entries(remainders)) {
        const [card, shape] = [cardOf(name), shapes[name]];
        card.fromServer = { remainder, shape: shape ?? card.fromServer.shape, shapeIsCurrent: Boolean(shape) };
      }
    } catch (error) {
      this.#isChanged = true;
      throw error;
    } finally {
      this.#isReviewing = false;
      this.#reviewed = request;
    }
  }

  forgetReview() {
    this.#reviewed = null;
  }

  export(card) {
    return call("export", { draft: this, position: card ? this.tools.indexOf(card) : null });
  }

  /** Returns the path written. */
  async save() {
    const dropped = new Set(this.cards.filter((card) => card.removed));
    const [settleSettings, ...settleTools] = [this.settings, ...this.tools].map((card) => card.checkpoint());
    const opening = await call("save", { draft: this });
    this.#stand(opening);
    this.#isChanged = false;
    this.cards = this.cards.filter((card) => !dropped.has(card));
    settleSettings(opening.settings, null);
    settleTools.forEach((settle, index) => settle(opening.tools[index], index));
    return opening.written;
  }

  /** What carrying the edits over to the file as it is now would overwrite, and a function that does it. */
  async rebase() {
    const edited = this.#edited.filter((card) => card.isTouched);
    const opening = await call("rebase", { draft: { ...this.toJSON(), tools: edited } });
    const { footings, settings } = opening;
    const overwritten = edited.filter((_, each) => footings[each].overwrites);
    const settingsDiffer = JSON.stringify(settings.tree) !== JSON.stringify(this.settings.base);
    if (settingsDiffer && this.settings.isTouched) overwritten.push(this.settings);
    const carryOver = () => {
      this.#stand(opening);
      this.cards = cardsOf(
        opening,
        this.cards.filter((card) => !card.isTouched),
      );
      if (!this.settings.isTouched) this.settings = new Card(settings, this.settings);
      edited.forEach((card, each) => {
        const { place, source } = footings[each];
        Object.assign(card, { index: place, source });
        if (place === null) this.cards.push(card);
        else this.cards[place] = card;
      });
    };
    return { overwritten, carryOver, isReadable: opening.isReadable };
  }
}
