// A tool's `credentials`: the variable that holds each secret, and where its value comes from.

import { focusOn, h } from "../dom.js";
import { t } from "../language.js";
import { at, insert, itemsAt, keysAt, remove, set, textAt } from "../tree.js";
import { dropDown, field, frame, grid } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { findingsView } from "./messages.js";

const SECRETS = ["credentials"];
const EMPTY = { ref: "", command: [] };

export function secretsView(place) {
  const { card } = place;
  const secrets = itemsAt(card.tree, SECRETS);
  const onAdd = () => {
    card.edit(() => [secrets.length ? insert([...SECRETS, secrets.length], {}) : set(SECRETS, [{}])]);
    focusOn(card.idOf([...SECRETS, secrets.length, "env"]));
  };
  const rows = secrets.map((_, index) => secretRow({ ...place, model: "Credential", path: [...SECRETS, index] }));
  return h(
    "div.secrets",
    null,
    rows.length > 0 && h("ul.pieces", null, rows),
    h("button.quiet", { id: card.idOf([...SECRETS, "add"]), onclick: onAdd }, icon("plus"), t("secret.add")),
  );
}

function secretRow(place) {
  const { card, findings, path } = place;
  const source = keysAt(card.tree, path).includes("command") ? "command" : "ref";
  const onRemove = () => {
    card.edit((tree) => [remove(itemsAt(tree, SECRETS).length > 1 ? path : SECRETS)]);
    focusOn(card.idOf([...SECRETS, "add"]));
  };
  const onPick = (picked) => card.edit((tree) => takingFrom(tree, path, source, picked, card.shelf));
  const options = Object.keys(EMPTY).map((each) => [each, t(`secret.${each}`)]);
  const words = { id: card.idOf([...path, "source"]), label: t("secret.source") };
  return h(
    "li.shell.secret",
    null,
    grid(
      field(place, "env", { placeholder: "GH_TOKEN" }),
      frame(card, words, (ties) => dropDown({ ...ties, value: source, options, onPick })),
      field(place, source, { width: "half", keepsEmpty: source === "command" }),
    ),
    iconButton("trash", t("secret.remove"), { onclick: onRemove }),
    findingsView(findings.take(path)),
  );
}

/** A secret has one source. The other is shelved, for a change of mind. */
function takingFrom(tree, path, before, after, shelf) {
  const shelved = (source) => `secret/${textAt(tree, [...path, "env"])}/${source}`;
  shelf[shelved(before)] = at(tree, [...path, before]);
  const leaving = keysAt(tree, path).includes(before) ? [remove([...path, before])] : [];
  const value = shelf[shelved(after)] ?? at(tree, [...path, after]) ?? EMPTY[after];
  return value === "" ? leaving : [...leaving, set([...path, after], value)];
}
