// A card's findings, handed out while it is drawn. Inner parts are drawn first and take theirs, so each finding shows
// once, at the closest thing that is on the screen.

import { startsWith } from "./tree.js";

export class Findings {
  #left;

  constructor(findings) {
    this.#left = findings;
  }

  /** Those at or below any of the paths. */
  take(...paths) {
    return this.takeIf((finding) => paths.some((path) => startsWith(finding.path, path)));
  }

  takeIf(test) {
    const taken = this.#left.filter(test);
    this.#left = this.#left.filter((finding) => !taken.includes(finding));
    return taken;
  }
}
