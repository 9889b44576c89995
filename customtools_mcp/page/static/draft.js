// One file's cards, and what the server says of them. A draft holds the text that it was made on, so any run of the
// server can judge it, save it or merge it.

import { call, UNREACHABLE } from "./api.js";
import { Card, newId } from "./card.js";

/** Each takes over from the earlier card that has its id, or else its name. */
function cardsOf(tools, earlier = []) {
  const claimed = new Set(tools.map((tool) => tool.id));
  const byId = new Map(earlier.map((card) => [card.id, card]));
  const unclaimed = earlier.filter((card) => !claimed.has(card.id));
  const byName = Map.groupBy(unclaimed, (card) => card.base?.name);
  return tools.map((tool) => new Card(tool, byId.get(tool.id) ?? byName.get(tool.tree?.name)?.shift()));
}

export class Draft {
  #asked = null; // The signature of the draft that was last sent for review.
  #isReviewing = false;
  #isChanged = false;
  #findings = []; // The server's.
  loosenings = [];

  constructor(opening, earlier = null) {
    const { file, files, revision, base, isReadable, sent = [] } = opening;
    Object.assign(this, { file, files, revision, base, isReadable, sent });
    this.id = opening.id || earlier?.id || newId();
    this.outcome = earlier?.outcome; // How each tool is confined, and the tools of the files in use.
    this.cards = cardsOf(opening.tools, earlier?.cards);
    this.settings = new Card(opening.settings, earlier?.settings);
  }

  /** The tools that a save would write, in order. */
  get tools() {
    return this.cards.filter((card) => !card.removed);
  }

  get findings() {
    const objectionsOf = (card) => card.objections.map((each) => ({ ...each, card }));
    return [...this.#findings, ...this.tools.flatMap(objectionsOf)];
  }

  get errors() {
    return this.findings.filter((finding) => finding.severity === "error");
  }

  get isReviewed() {
    return this.#asked === this.#signature;
  }

  get isDirty() {
    const isTouched = this.settings.isTouched || this.cards.some((card) => card.isTouched || card.index === null);
    return isTouched && (this.#isChanged || !this.isReviewed);
  }

  get needsReview() {
    return !this.#isReviewing && !this.isReviewed;
  }

  get #changes() {
    const tools = this.cards.filter((card) => card.open || card.isTouched || card.index === null);
    return { tools, settings: this.settings };
  }

  get #signature() {
    return JSON.stringify(this.#changes);
  }

  toJSON() {
    const { id, file, revision, base, sent } = this;
    return { id, file, revision, base, sent, ...this.#changes };
  }

  add(mode) {
    const card = new Card({ tree: {}, fitsForm: true, open: true });
    if (mode !== "executable") card.put(["mode"], mode);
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
    const signature = this.#signature;
    this.#isReviewing = true;
    try {
      this.#learn(await call("review", { draft: this }));
    } catch (error) {
      this.#isChanged = true;
      throw error;
    } finally {
      this.#isReviewing = false;
      this.#asked = signature;
    }
  }

  #learn({ changed, findings, loosenings, outcome, cards }) {
    const byKey = new Map(this.cards.map((card) => [String(card.key), card])).set("settings", this.settings);
    const atItsCard = (found) => ({ ...found, card: byKey.get(String(found.card)) });
    this.#isChanged = changed;
    this.outcome = outcome;
    this.#findings = findings.map(atItsCard);
    this.loosenings = loosenings.map(atItsCard);
    for (const [key, { otherKeys, shape }] of Object.entries(cards)) {
      const card = byKey.get(key);
      card.fromServer = { otherKeys, shape: shape ?? card.fromServer.shape, shapeIsCurrent: Boolean(shape) };
    }
  }

  forgetReview() {
    this.#asked = null;
  }

  export(card) {
    return call("export", { draft: this, card: card?.key });
  }

  /** Gives the path `written`, or the `loosenings` if there are any that were not `seen`. */
  async save(seen) {
    const request = call("save", { draft: this, seen });
    const earlier = this.sent;
    this.sent = [...earlier, JSON.parse(this.#signature)];
    try {
      const reply = await request;
      if (!reply.written) this.sent = earlier;
      return reply;
    } catch (error) {
      if (error.status !== UNREACHABLE) this.sent = earlier; // Only then is it unknown what became of the save.
      throw error;
    }
  }

  /** Gives the `draft` that has these changes on the file as it is now, or what stands in the way of one. */
  async carryOver(answers) {
    for (;;) {
      const signature = this.#signature;
      const { opening, ...reply } = await call("carry-over", { draft: this, answers });
      if (!opening) return reply;
      const draft = new Draft(opening, this);
      await draft.review();
      if (signature === this.#signature) return { ...reply, draft }; // Or something was typed meanwhile.
    }
  }
}
