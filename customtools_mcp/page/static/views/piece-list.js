// The one ordered list of pieces.

import { focusOn, h } from "../dom.js";
import { t } from "../language.js";
import { adding, declaring, freeName, hasArgv, kindOf, looseParameters, removing } from "../pieces.js";
import { state } from "../state.js";
import { at, insert, itemsAt, keysAt, move, remove, textAt } from "../tree.js";
import { grid, moreButton, textBox } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { findingsView } from "./messages.js";
import { parameterFields } from "./parameter.js";
import { FIELDS_BY_KIND } from "./piece-fields.js";
import { handle } from "./reordering.js";

const PART_KINDS = { concat: ["literal", "variable"], file: ["literal", "variable", "credential"] };

export function piecesView({ card, findings }) {
  const pieces = itemsAt(card.tree, ["args"]);
  const isFed = pieces.some((piece) => kindOf(piece) === "stdin");
  const takesLooseValues = pieces.some((piece) => textAt(piece, ["stdin"]) === "json");
  const kinds = hasArgv(card.mode) ? ["literal", "variable", "switch", "map", "concat", "file"] : ["variable"];
  return [
    list({ card, findings }, ["args"]),
    looseList({ card, findings }),
    findingsView(findings.take(["args"], ["parameters"])),
    h(
      "div.adders",
      null,
      [...kinds, ...(isFed ? [] : ["stdin"])].map((kind) => pieceAdder(card, ["args"], kind)),
      takesLooseValues && adder(card.idOf(["add", "loose"]), "loose", () => addLoose(card)),
    ),
  ];
}

function adder(id, kind, onclick) {
  const label = t(`kind.${kind}`);
  const props = { id, key: kind, class: kind, title: t(`kind.${kind}.help`), onclick };
  return h("button.adder", { ...props, "aria-label": t("addPiece", { kind: label }) }, icon("plus"), label);
}

const pieceAdder = (card, path, kind) =>
  adder(card.idOf([...path, "add", kind]), kind, () => add(card, [...path, itemsAt(card.tree, path).length], kind));

/** What is unfolded is known by position, which this is about to change. */
function rearrange(card, plan) {
  card.unfolded.clear();
  card.clashes.clear();
  card.blankRow = null;
  card.edit(plan);
}

function add(card, path, kind) {
  if (kind === "literal") {
    card.blankRow = path;
    return focusOn(card.idOf(["blank"]));
  }
  rearrange(card, (tree) => adding(tree, path, kind));
  const first = kind in PART_KINDS ? [kind, 0, "name"] : [kind === "credential" ? kind : "name"];
  focusOn(card.idOf([...path, ...first]), { select: true });
}

function addLoose(card) {
  card.edit((tree) => [declaring(freeName(tree, "value"))]);
  focusOn(card.idOf(["loose", keysAt(card.tree, ["parameters"]).length - 1, "name"]), { select: true });
}

function list(context, path) {
  const pieces = itemsAt(context.card.tree, path);
  const rows = pieces.map((piece, index) => pieceRow(context, path, piece, index, pieces.length));
  const { blankRow } = context.card;
  if (blankRow && String(blankRow.slice(0, -1)) === String(path)) rows.splice(blankRow.at(-1), 0, blank(context));
  return rows.length > 0 && h("ol.pieces", null, rows);
}

/** A literal that has no text yet. Its elements become those of the real one, so typing goes on undisturbed. */
function blank({ card, findings }) {
  const path = card.blankRow;
  const box = textBox({
    id: card.idOf(["blank"]),
    value: "",
    placeholder: t("literal.placeholder"),
    "aria-label": t("kind.literal"),
    onText: (text) => rearrange(card, () => [insert(path, text)]),
  });
  const onRemove = () => (card.blankRow = null);
  return row({ card, findings }, ["blank"], "literal", { line: [box] }, { onRemove });
}

function pieceRow({ card, findings }, listPath, piece, index, count) {
  const [path, kind] = [[...listPath, index], kindOf(piece)];
  const parts = () => [
    list({ card, findings }, [...path, kind]),
    h(
      "div.adders",
      null,
      PART_KINDS[kind].map((each) => pieceAdder(card, [...path, kind], each)),
    ),
  ];
  const addAfter = () => add(card, [...listPath, index + 1], "literal");
  const place = { card, findings, model: "Piece", path };
  const fields = FIELDS_BY_KIND[kind](place, piece, { isPart: listPath.length > 1, parts, addAfter });
  const onMove = (to) => {
    rearrange(card, () => [move(path, to)]);
    state.announcement = t("moved", { place: to + 1, count });
    focusOn(card.idOf([...listPath, to, "handle"]));
  };
  const onRemove = () => {
    rearrange(card, (tree) => removing(tree, path));
    focusOn(card.idOf(count > 1 ? [...listPath, Math.max(0, index - 1), "handle"] : [...listPath, "add", "variable"]));
  };
  const grip = handle({ id: card.idOf([...path, "handle"]), index, count, onMove });
  return row({ card, findings }, path, kind, fields, { grip, onRemove });
}

function looseList({ card, findings }) {
  const names = keysAt(card.tree, ["parameters"]);
  const rows = looseParameters(card.tree).map((name) => {
    const path = ["loose", names.indexOf(name)];
    const value = parameterFields({ card, findings }, name, path);
    const main = [
      value.name(),
      value.type(),
      value.default(),
      value.items(),
      value.description("most"),
      value.required(),
    ];
    const onRemove = () => {
      rearrange(card, () => [remove(["parameters", name])]);
      focusOn(card.idOf(["args", "add", "variable"]));
    };
    const isFolder = at(card.tree, ["cwd", "arg"]) === name;
    return row(
      { card, findings },
      path,
      isFolder ? "folder" : "loose",
      { main, more: value.limits, moreIsSet: value.hasLimits, value },
      { onRemove },
    );
  });
  return rows.length > 0 && h("ul.pieces", null, rows);
}

function row({ card, findings }, path, kind, { line, main, more, moreIsSet, below, value }, { grip, onRemove }) {
  const moreId = card.idOf([...path, "more"]);
  const isUnfolded = card.unfolded.has(moreId);
  const further = isUnfolded && more && h("div.further", null, grid(more()));
  return h(
    "li.piece",
    { class: [kind, line && "one-line"] },
    grip,
    h("span.kind", null, t(`kind.${kind}`)),
    h(
      "div.piece-body",
      null,
      line ?? grid(main),
      value?.sharing(),
      below,
      further,
      findingsView([...findings.take(path), ...(value?.leftovers() ?? [])]),
    ),
    h(
      "div.piece-actions",
      null,
      more && moreButton(card, moreId, moreIsSet),
      iconButton("close", t("removePiece"), { onclick: onRemove }),
    ),
  );
}
