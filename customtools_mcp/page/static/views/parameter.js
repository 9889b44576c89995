// The fields with which a piece declares its value.

import { h } from "../dom.js";
import { t } from "../language.js";
import { keyFits, renaming, reproposing, retyping, usesOf } from "../pieces.js";
import { state } from "../state.js";
import { at, keysAt, startsWith, textAt } from "../tree.js";
import { field, frame, textBox } from "./fields.js";

const UP_FRONT = ["type", "items", "required", "default", "description"];

/** `row` is the path that the fields' ids derive from, so that they keep the focus while the name is typed. */
export function parameterFields({ card, findings }, name, row, piece = null) {
  const path = ["parameters", name];
  const parameter = at(card.tree, path) ?? {};
  const place = { card, findings, model: "Parameter", path, idPath: [...row, "parameter"] };
  const isArray = parameter.type === "array";
  const scalarType = isArray ? parameter.items : parameter.type;
  const isNumeric = scalarType === "integer" || scalarType === "number";
  const typeField = (key) => {
    const id = card.idOf([...place.idPath, key]);
    const onPick = (value) => card.edit((tree) => retyping(tree, card.shelf, name, key, value), id);
    return field(place, key, { onPick, isRequired: true });
  };
  const isOffered = (key) => key in parameter || keyFits(key, parameter.type, parameter.items);
  return {
    parameter,
    name: () => nameField({ card, findings }, name, row, piece),
    type: () => typeField("type"),
    items: () => (isArray || "items" in parameter) && typeField("items"),
    required: () => field(place, "required"),
    description: (width) => field(place, "description", { width }),
    default: () => {
      const choices = parameter.type === "boolean" ? [true, false] : [];
      return field(place, "default", { choices, isList: isArray, isNumeric, isJson: parameter.type === "object" });
    },
    limits: () =>
      Object.keys(state.form.fields.Parameter)
        .filter((key) => !UP_FRONT.includes(key) && isOffered(key))
        .map((key) => field(place, key, { enum: { isNumeric }, schema: { isJson: true, width: "half" } }[key])),
    hasLimits: Object.keys(parameter).some((key) => !UP_FRONT.includes(key)),
    sharing: () => piece && sharingNote(card.tree, name, piece),
    leftovers: () => findings.take(path),
  };
}

function sharingNote(tree, name, piece) {
  const others = usesOf(tree, name).filter((use) => !startsWith(use.piece, piece));
  const places = [...new Set(others.map((use) => use.piece[1] + 1))];
  if (!places.length) return null;
  return h("p.sharing", null, t("sharedWith", { count: places.length, places: places.join(", ") }));
}

function nameField({ card, findings }, name, row, piece) {
  const id = card.idOf([...row, "name"]);
  const found = [
    ...findings.takeIf(({ path }) => path.length === 2 && path[0] === "parameters" && path[1] === name),
    ...(piece ? findings.take([...piece, "arg"], [...piece, "flag"]) : []),
  ];
  // The keystroke before is undone first, so the name to change is read from the tree as it then is.
  const renamingTo = (to) => (tree) => {
    if (!piece) return renaming(tree, card.shelf, keysAt(tree, ["parameters"])[row.at(-1)], to);
    const from = textAt(tree, [...piece, "flag"]) || textAt(tree, [...piece, "arg"]);
    const isSaved = keysAt(card.base, ["parameters"]).includes(from);
    return [...renaming(tree, card.shelf, from, to, piece), ...(isSaved ? [] : reproposing(tree, piece, from, to))];
  };
  const onText = (text) => card.edit(renamingTo(text), id);
  return frame(card, { id, label: t("parameterName"), help: t("parameterName.help"), found }, (ties) =>
    textBox({ ...ties, value: name, onText }),
  );
}
