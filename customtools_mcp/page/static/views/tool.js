// A tool's card.

import { focusOn, h } from "../dom.js";
import { choiceName, t } from "../language.js";
import { state } from "../state.js";
import { at, textAt, truthOf } from "../tree.js";
import { callsView, troubleChip, troubleNote } from "./activity.js";
import { field, grid, section, switchFor } from "./fields.js";
import { foldingCard } from "./folding.js";
import { icon } from "./icons.js";
import { piecesView } from "./piece-list.js";
import { previewView } from "./preview.js";
import { programView } from "./program.js";
import { remainderView } from "./remainder.js";
import { showExport } from "./transfer.js";

const LAYOUT = {
  name: { width: "half", placeholder: "search_code" },
  title: { width: "half" },
  description: { width: "half" },
  whenToUse: { width: "half" },
  writableRoots: { width: "most" },
};

export function toolView(card, found) {
  const name = card.name || t("unnamed");
  if (card.removed) return removedView(card, name);
  const enabled = { ...state.form.fields.Tool.enabled, key: "enabled" };
  const head = {
    title: h("span.name", null, name),
    summary: textAt(card.tree, ["description"]),
    chips: [troubleChip(card), h("span.chip.mode", null, choiceName("mode", card.mode))],
    control: card.fitsForm && switchFor(card, ["enabled"], enabled, { "aria-label": t("enable", { name }) }),
    classes: ["tool", truthOf(at(card.tree, ["enabled"])) === false && "disabled"],
    isAddition: card.index === null,
  };
  return foldingCard(card, found, head, (place) => bodyView({ ...place, model: "Tool" }, found));
}

function bodyView(place, found) {
  const { card } = place;
  const fieldsOf = (name) => grid(state.form.sections[name].map((key) => field(place, key, LAYOUT[key])));
  return [
    troubleNote(card),
    card.fitsForm && [
      section(card, "identity", fieldsOf("identity")),
      section(card, "program", programView(place, found)),
      h("div", null, section(card, "preview", previewView(card)), section(card, "pieces", piecesView(place))),
      section(card, "execution", fieldsOf("execution")),
    ],
    remainderView(place, "Tool"),
    callsView(card),
    h(
      "div.card-foot",
      null,
      h("button.quiet", { onclick: () => showExport(card) }, icon("export"), t("exportTool")),
      h("button.quiet.danger", { onclick: () => setRemoved(card, true) }, icon("trash"), t("removeTool")),
    ),
  ];
}

function setRemoved(card, removed) {
  card.removed = removed;
  focusOn(card.idOf(["toggle"]));
}

const removedView = (card, name) =>
  h(
    "article.card.removed",
    { key: card.id },
    h("p", null, h("s.name", null, name), h("span.summary", null, t("removed"))),
    h("button.quiet", { id: card.idOf(["toggle"]), onclick: () => setRemoved(card, false) }, t("undo")),
  );
