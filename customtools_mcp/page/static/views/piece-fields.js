// The fields of each kind of piece: a `line`, or a grid of `main` fields and a view of `more` that is folded at first.

import { focusOn, h } from "../dom.js";
import { t } from "../language.js";
import { feeding, layingOut, layoutOf, routing } from "../pieces.js";
import { at, keysAt, move, remove, set, textAt } from "../tree.js";
import { dropDown, field, frame, listAt, textBox } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { findingsView, hasError } from "./messages.js";
import { parameterFields } from "./parameter.js";

const VALUE_KEYS = ["prefix", "suffix", "encode", "omitIfEmpty", "allowLeadingDash", "allowResponseFile"];

/** A choice that stands for several keys at once. */
function choice({ card, path }, name, value, values, plan) {
  const id = card.idOf([...path, name]);
  const options = values.map((each) => [each, t(`${name}.${each}`)]);
  const onPick = (picked) => card.edit((tree) => plan(tree, path, picked), id);
  return frame(card, { id, label: t(name), help: t(`${name}.help`) }, (ties) =>
    dropDown({ ...ties, value, options, onPick }),
  );
}

function literal({ card, findings, path }, piece, { addAfter }) {
  const own = typeof piece === "string" ? path : [...path, "literal"];
  const [id, found] = [card.idOf([...path, "name"]), findings.take(own)];
  const box = textBox({
    id,
    value: textAt(card.tree, own),
    placeholder: t("literal.empty"),
    "aria-label": t("kind.literal"),
    "aria-invalid": hasError(found),
    onText: (text) => card.put(own, text),
    onEnter: addAfter,
  });
  return { line: [box, findingsView(found, { atField: true })] };
}

function flag(place, piece) {
  const value = parameterFields(place, textAt(piece, ["flag"]), place.path, place.path);
  const adds = field(place, "as", { loneItemIsText: true });
  return {
    main: [value.name(), adds, value.description("half")],
    more: () => [
      field(place, "else", { loneItemIsText: true }),
      [value.type(), value.default(), value.required(), value.limits()],
    ],
    moreIsSet: value.hasLimits || at(piece, ["else"]) !== undefined || at(value.parameter, ["default"]) !== undefined,
    value,
  };
}

function variable(place, piece, { isPart }) {
  const value = parameterFields(place, textAt(piece, ["arg"]), place.path, place.path);
  const has = (key) => at(piece, [key]) !== undefined;
  const isRouted = !isPart && !has("stdin");
  const layout = value.parameter.type === "array" && layoutOf(piece, value.parameter);
  const layouts = has("env") ? ["joined", "json"] : ["each", "joined", "json"];
  const companion = has("env")
    ? field(place, "env", { keepsEmpty: true })
    : isRouted && field(place, "option", { placeholder: t("option.placeholder") });
  return {
    main: [
      [value.name(), value.type(), value.default(), companion],
      layout && [value.items(), choice(place, "layout", layout, layouts, layingOut)],
      layout === "joined" && field(place, "join", { keepsEmpty: true }),
      [value.description("most"), value.required()],
    ],
    more: () => [
      isRouted && choice(place, "target", has("env") ? "env" : "argv", ["argv", "env"], routing),
      !layout && value.items(),
      value.limits(),
      VALUE_KEYS.map((key) => field(place, key)),
    ],
    moreIsSet: value.hasLimits || VALUE_KEYS.some(has),
    value,
  };
}

function stdin(place, piece, context) {
  const fed = choice(place, "fed", textAt(piece, ["stdin"]), ["raw", "json"], feeding);
  if (at(piece, ["arg"]) === undefined) return { main: [fed] };
  const { main, ...rest } = variable(place, piece, context);
  return { ...rest, main: [fed, main] };
}

function concat(place, _piece, { parts }) {
  return { main: [field(place, "option", { placeholder: t("option.placeholder") })], below: parts() };
}

function file(place, piece, context) {
  const { main, below } = concat(place, piece, context);
  return { main: [main, field(place, "prefix")], below };
}

const credential = (place) => ({ main: [field(place, "credential", { keepsEmpty: true, width: "half" })] });

function map(place, piece) {
  const { card } = place;
  const value = parameterFields(place, textAt(piece, ["arg"]), place.path, place.path);
  const path = [...place.path, "map"];
  const words = keysAt(card.tree, path);
  const onAdd = () => {
    let number = words.length + 1;
    while (words.includes(`value${number}`)) number++;
    card.edit(() => [set([...path, `value${number}`], [])]);
    focusOn(card.idOf([...path, words.length, "word"]), { select: true });
  };
  const rows = words.map((word, index) => mapRow(place, path, word, index));
  return {
    main: [value.name(), value.type(), value.default(), value.items(), value.description("most"), value.required()],
    more: value.limits,
    moreIsSet: value.hasLimits,
    below: [
      h("ul.choices", null, rows),
      h("div.adders", null, h("button.adder", { onclick: onAdd }, icon("plus"), t("map.add"))),
    ],
    value,
  };
}

function mapRow({ card, findings }, path, word, index) {
  const id = card.idOf([...path, index, "word"]);
  const renamingTo = (to) => (tree) => {
    const words = keysAt(tree, path);
    card.clashes.delete(id);
    if (!words.includes(to)) return [move([...path, words[index]], to)];
    const error = { code: "VALUE_TAKEN", severity: "error", message: t("map.taken"), hint: t("map.taken.hint") };
    if (to !== words[index]) card.clashes.set(id, { ...error, path, word: to });
    return [];
  };
  const onText = (to) => card.edit(renamingTo(to), id);
  const onRemove = () => {
    card.clashes.clear(); // They are known by position, which this changes.
    card.edit(() => [remove([...path, word])]);
  };
  const clash = card.clashAt(id);
  findings.takeIf((finding) => clash && finding.code === clash.code && finding.word === clash.word);
  const ties = { id, "aria-invalid": Boolean(clash), "aria-describedby": clash && `${id}/findings` };
  const elements = { loneItemIsText: true, keepsEmpty: true, placeholder: t("map.nothing") };
  const row = h(
    "li",
    null,
    textBox({ ...ties, value: clash?.word ?? word, "aria-label": t("map.value"), onText }),
    h("span.hint", { "aria-hidden": true }, "→"),
    listAt(card, [...path, word], elements, { "aria-label": t("map.elements") }),
    iconButton("close", t("map.remove"), { onclick: onRemove }),
  );
  return [row, clash && h("li", null, findingsView([clash], { id: `${id}/findings`, atField: true }))];
}

export const FIELDS_BY_KIND = { literal, switch: flag, variable, map, stdin, concat, file, credential };
