// A tool's card.

import { focusOn, h } from "../dom.js";
import { Findings } from "../findings.js";
import { choiceName, t } from "../language.js";
import { state } from "../state.js";
import { at, textAt, truthOf } from "../tree.js";
import { callsView, troubleChip, troubleNote, waitingChip } from "./activity.js";
import { confinementChip } from "./confinement.js";
import { executionView, safetyView } from "./execution.js";
import { field, grid, section, switchFor } from "./fields.js";
import { foldingCard, headOf, removedCard } from "./folding.js";
import { icon } from "./icons.js";
import { findingsView } from "./messages.js";
import { otherKeysView } from "./other-keys.js";
import { piecesView } from "./piece-list.js";
import { previewView } from "./preview.js";
import { programView } from "./program.js";
import { showExport } from "./transfer.js";

const LAYOUT = {
  name: { width: "half", placeholder: "search_code" },
  title: { width: "half" },
  description: { width: "half" },
  whenToUse: { width: "half" },
};

export function toolView(card, found) {
  const name = card.name || t("unnamed");
  if (card.removed) return removedCard(card.id, name, () => setRemoved(card, false), findingsView(found));
  const enabled = { ...state.form.fields.Tool.enabled, key: "enabled" };
  const head = {
    ...headOf(card),
    title: h("span.name", null, name),
    summary: textAt(card.tree, ["description"]),
    chips: [
      troubleChip(card),
      waitingChip([card.name]),
      confinementChip(card.name),
      h("span.chip.mode", null, choiceName("mode", card.mode)),
    ],
    control: card.fitsForm && switchFor(card, ["enabled"], enabled, { "aria-label": t("enable", { name }) }),
    classes: ["tool", truthOf(at(card.tree, ["enabled"])) === false && "disabled"],
    change: card.index === null ? "new" : card.isTouched && "edited",
  };
  const place = { card, findings: new Findings(found), model: "Tool", path: [] };
  return foldingCard(head, found, () => bodyView(place, found));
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
      section(card, "safety", safetyView(place)),
      section(card, "execution", executionView(place)),
      section(card, "hints", fieldsOf("hints")),
    ],
    otherKeysView(place),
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
