// The collapsible frame that tools and settings share.

import { h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { icon } from "./icons.js";

export function foldingCard(card, found, { title, summary, chips, control, classes, isAddition }, body) {
  // A form that is still being filled in has made no mistake yet.
  const isExcused = ({ code }) => card.isNew && card.open && code === "MISSING_KEY";
  const count = found.filter((finding) => finding.severity === "error" && !isExcused(finding)).length;
  const opener = { id: card.idOf(["toggle"]), "aria-expanded": card.open, onclick: () => (card.open = !card.open) };
  return h(
    "article.card",
    { key: card.id, id: card.id, class: [classes, card.open && "open"].flat() },
    h(
      "div.card-head",
      null,
      h("h2", null, h("button.opener", opener, icon("chevron"), title, h("span.summary", null, summary))),
      h(
        "div.chips",
        null,
        count > 0 && h("span.chip.error", null, t("errors", { count })),
        card.isTouched && h("span.chip.accent", null, t(isAddition ? "new" : "edited")),
        chips,
      ),
      control,
    ),
    card.open && h("div.card-body", null, body({ card, findings: new Findings(found), path: [] })),
  );
}
