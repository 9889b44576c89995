// Controls. `place` is where they are drawn: {card, findings, model, path}, the path leading to the model's mapping.

import { h } from "../dom.js";
import { choiceName, labelOf, t, translatedHelp } from "../language.js";
import { state } from "../state.js";
import { at, isMapping, textAt, truthOf } from "../tree.js";
import { iconButton } from "./icons.js";
import { findingsView, hasError, prose } from "./messages.js";

const PROSE_KEYS = new Set(["title", "description", "whenToUse", "instructions", "patternHint"]);
const MULTILINE_KEYS = new Set(["command", "description", "whenToUse", "instructions"]);
const MOST_ROWS = 24;

export const helpOf = (model, key) => translatedHelp(model, key) ?? state.form.fields[model][key].help;

export function helpButton(card, id, topic) {
  const helpId = `${id}/help`;
  const props = { class: "help", "aria-expanded": card.unfolded.has(helpId), onclick: () => card.toggle(helpId) };
  return iconButton("info", t("helpOn", { topic }), props);
}

export function moreButton(card, id, isInUse = false) {
  const props = { class: isInUse && "in-use", "aria-expanded": card.unfolded.has(id), onclick: () => card.toggle(id) };
  return iconButton("more", t("moreOptions"), props);
}

export const helpText = (card, id, content) => card.unfolded.has(`${id}/help`) && h("div.help-text", null, content());

/** A label, a control, and beneath them the help and the findings. `control` gets the attributes that tie them. */
export function frame(card, { id, label, help, knownHint, found = [], width, isSwitch = false }, control) {
  const ties = { id, "aria-invalid": hasError(found), "aria-describedby": found.length ? `${id}/findings` : null };
  const caption = [h("label", { for: id }, label), help && helpButton(card, id, label)];
  const isOnlyMissing = found.length > 0 && found.every((finding) => finding.code === "MISSING_KEY");
  return h(
    "div.field",
    { key: id, class: [width, isSwitch && "with-switch", isOnlyMissing && "unfilled"] },
    h("div.caption", null, isSwitch && control(ties), caption),
    !isSwitch && control(ties),
    helpText(card, id, () => prose(help)),
    findingsView(found, { id: `${id}/findings`, atField: true, knownHint }),
  );
}

/** Always a textarea: it wraps what is long, and unlike an input it keeps a line break that the file has. */
export function textBox({ value, onText, onEnter, multiline = false, isProse = false, ...props }) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    onEnter?.();
  };
  return h("textarea", {
    ...props,
    value,
    class: [props.class, !isProse && "code"],
    rows: Math.min(MOST_ROWS, value.split("\n").length),
    spellcheck: String(isProse),
    autocapitalize: isProse ? null : "off",
    oninput: (event) => onText(event.target.value),
    onkeydown: multiline ? null : onkeydown,
  });
}

/** `options` are [value, name] pairs. A value that is none of them is shown too, as the file has it. */
export function dropDown({ value, options, onPick, ...props }) {
  const all = options.some(([each]) => each === value) ? options : [[value, String(value)], ...options];
  return h(
    "select",
    { ...props, value: String(value), onchange: (event) => onPick(all[event.target.selectedIndex][0]) },
    all.map(([each, name]) => h("option", { key: `=${each}`, value: String(each) }, name)),
  );
}

export const toggle = ({ checked, onFlip, ...props }) =>
  h("input.switch", { ...props, type: "checkbox", role: "switch", checked, onchange: () => onFlip(!checked) });

/** The control that suits a key, going by what the models say of it. `overrides` adjust that account. */
export function field(place, key, overrides = {}) {
  const { card, findings, model } = place;
  const path = [...place.path, key];
  const spec = { ...state.form.fields[model][key], key, ...overrides };
  const isSwitch = spec.choices.length === 2 && typeof spec.default === "boolean";
  const control = isSwitch ? switchFor : spec.choices.length ? choiceFor : spec.isList ? listAt : textFor;
  const id = card.idOf([...(place.idPath ?? place.path), key]);
  // The validator's hint is often the key's help, which is already behind the button.
  const words = { label: labelOf(model, key), help: helpOf(model, key), knownHint: spec.help };
  return frame(card, { id, ...words, found: findings.take(path), isSwitch, ...overrides }, (ties) =>
    control(card, path, spec, ties),
  );
}

/** `spec.put` stands in for the card's own, where writing a key takes more than that. */
const write = (card, path, spec, value, form) => (spec.put ? spec.put(path, value, form) : card.put(path, value, form));

/** A default is written only where the file already spells the key out. */
function choose(card, path, spec, choice) {
  const written = at(card.base, path);
  if (written !== undefined && (truthOf(written) ?? written) === choice) {
    return write(card, path, spec, written, { bare: true });
  }
  const isImplied = choice === "" || (choice === spec.default && written === undefined);
  write(card, path, spec, isImplied ? undefined : choice);
}

export function switchFor(card, path, spec, ties) {
  const checked = truthOf(at(card.tree, path)) ?? spec.default;
  return toggle({ ...ties, checked, onFlip: (isOn) => choose(card, path, spec, isOn) });
}

function choiceFor(card, path, spec, ties) {
  // The one choice that a mapping can stand for is approval `when` some values are given.
  const value = at(card.tree, path);
  const written = isMapping(value) ? "when" : String(value ?? spec.default ?? "");
  const options = spec.choices.map((choice) => [choice, choiceName(spec.key, choice)]);
  return dropDown({
    ...ties,
    value: spec.choices.includes(true) ? (truthOf(written) ?? written) : written,
    options: spec.default === null && !spec.isRequired ? [["", t("unset")], ...options] : options,
    onPick: spec.onPick ?? ((choice) => choose(card, path, spec, choice)),
  });
}

function textFor(card, path, spec, ties) {
  const onText = (typed) => {
    const text = spec.isNumeric ? typed.trim() : typed;
    const form = { bare: spec.isNumeric, asJson: spec.isJson && isJsonObject(text) };
    write(card, path, spec, text === "" && !spec.keepsEmpty ? undefined : text, form);
  };
  return textBox({
    ...ties,
    class: spec.key === "command" && "tall",
    value: textAt(card.tree, path),
    placeholder: spec.placeholder ?? spec.default,
    multiline: MULTILINE_KEYS.has(spec.key) || spec.isJson,
    isProse: PROSE_KEYS.has(spec.key),
    onText,
  });
}

function isJsonObject(text) {
  try {
    return isMapping(JSON.parse(text));
  } catch {
    return false;
  }
}

/** Numbers are parted by commas. Text can hold those, so it goes one item a line. */
export function listAt(card, path, spec, ties) {
  const [separator, parting] = spec.isNumeric ? [", ", /[\s,]+/] : ["\n", "\n"];
  const onText = (typed) => {
    const items = typed.split(parting).filter(Boolean);
    const value = items.length === 1 && spec.loneItemIsText ? items[0] : items;
    write(card, path, spec, items.length || spec.keepsEmpty ? value : undefined, { bare: spec.isNumeric });
  };
  return textBox({
    ...ties,
    value: [at(card.tree, path) ?? []].flat().join(separator),
    placeholder: spec.placeholder ?? (spec.isNumeric ? spec.default?.join(separator) : t("onePerLine")),
    multiline: !spec.isNumeric,
    onText,
  });
}

export const grid = (...fields) => h("div.grid", null, fields);

export function section(card, name, ...content) {
  const [id, title] = [card.idOf(["section", name]), t(`section.${name}`)];
  return h(
    "div.section",
    { key: name, class: `${name}-section` },
    h("div.caption", null, h("h3", null, title), helpButton(card, id, title)),
    helpText(card, id, () => prose(t(`section.${name}.help`))),
    content,
  );
}
