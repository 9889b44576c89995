// The collapsible frame that tools, toolkits and the settings share.

import { guarded, h } from "../dom.js";
import { t } from "../language.js";
import { icon } from "./icons.js";
import { faultView } from "./messages.js";

/** The part of a head that is the same for any card that folds by itself. */
export const headOf = (card) => ({ id: card.id, isOpen: card.open, onToggle: () => (card.open = !card.open) });

export function foldingCard(head, found, body) {
  const { id, isOpen, onToggle, title, summary, change, chips, control, classes } = head;
  // A form that is still being filled in has made no mistake yet.
  const isExcused = ({ code }) => change === "new" && isOpen && code === "MISSING_KEY";
  const count = found.filter((finding) => finding.severity === "error" && !isExcused(finding)).length;
  const opener = { id: `${id}/toggle`, "aria-expanded": isOpen, onclick: onToggle };
  return h(
    "article.card",
    { key: id, id, class: [classes, isOpen && "open"].flat() },
    h(
      "div.card-head",
      null,
      h("h2", null, h("button.opener", opener, icon("chevron"), title, h("span.summary", null, summary))),
      h(
        "div.chips",
        null,
        count > 0 && h("span.chip.error", null, t("errors", { count })),
        found.some(({ code }) => code === "LOOSENS") && h("span.chip.warning", null, t("looser")),
        change && h("span.chip.accent", null, t(change)),
        chips,
      ),
      control,
    ),
    isOpen && h("div.card-body", null, guarded(body, faultView)),
  );
}

/** A card that can't be drawn says so under its name. */
export function guardedCard(name, view) {
  const title = h("div.card-head", null, h("h2", null, h("span.name", null, name)));
  const standIn = (error) => h("article.card.faulty", null, title, h("div.card-body", null, faultView(error)));
  return guarded(view, standIn);
}

export const removedCard = (id, name, onUndo, remarks = null) =>
  h(
    "article.card.removed",
    { key: id, id },
    h("div", null, h("s.name", null, name), h("span.summary", null, t("removed")), remarks),
    h("button.quiet", { id: `${id}/toggle`, onclick: onUndo }, t("undo")),
  );
