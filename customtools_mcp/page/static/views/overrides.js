// The controls for what a file changes in a tool that it uses. The tool's own value is never an override.

import { choiceName, labelOf, t } from "../language.js";
import { state } from "../state.js";
import { makingRoomForChoices, overriding } from "../toolkits.js";
import { at, isMapping, keysAt, truthOf } from "../tree.js";
import { dropDown, field, frame, grid, helpOf } from "./fields.js";
import { networkFields } from "./network.js";
import { otherKeysView } from "./other-keys.js";

export function overridesView(place, toolkit, tool) {
  const { card } = place;
  const beforeTyping = () => card.edit((tree) => makingRoomForChoices(tree, toolkit));
  const timeout = overrideOf(place, tool, "timeoutMs");
  return [
    grid(
      choiceField(place, "approval", overrideOf(place, tool, "approval")),
      choiceField(place, "sandbox", overrideOf(place, tool, "sandbox")),
      field(place, "timeoutMs", { put: timeout.put, default: timeout.own }),
      networkFields(place, overrideOf(place, tool, "network")),
    ),
    otherKeysView(place, { box: `${toolkit}/${tool.name}`, beforeTyping }),
  ];
}

const spelling = (value) => JSON.stringify(typeof value === "object" ? value : String(truthOf(value) ?? value));

function overrideOf({ card, path }, tool, key) {
  // What a missing `network` means depends on the server's sandbox, so it has no default here.
  const byDefault = key === "network" ? undefined : (state.form.fields.Tool[key].default ?? undefined);
  const own = at(tool, [key]) ?? byDefault;
  // An override of null takes the tool's own value away.
  const value = keysAt(card.tree, path).includes(key) ? (at(card.tree, [...path, key]) ?? byDefault) : own;
  const put = (keyPath, given, form) => {
    const wanted = spelling(given) === spelling(own) ? undefined : given;
    card.edit((tree) => overriding(tree, keyPath, wanted, form), card.idOf(keyPath));
  };
  return { own, value, put };
}

/** A choice is a word, the tool's own condition, or the condition that the file has in its place. */
function choiceField({ card, findings, path: holder }, key, { own, value, put }) {
  const path = [...holder, key];
  // Each is its name in the menu, its label, and the value that it stands for.
  const choices = state.form.fields.Tool[key].choices.map((word) => [word, choiceName(key, word), word]);
  if (own === undefined) choices.unshift(["", t("unset"), undefined]);
  if (isMapping(own)) choices.push(["when", choiceName(key, "when"), own]);
  const written = at(card.base, path);
  if (isMapping(written)) choices.push(["written", t("approval.written"), written]);
  const chosen = choices.findLast(([, , each]) => spelling(each) === spelling(value))?.[0] ?? String(value ?? "");
  const onPick = (picked) => put(path, choices.find(([name]) => name === picked)?.[2], { bare: true });
  const words = { id: card.idOf(path), label: labelOf("Tool", key), help: helpOf("Tool", key) };
  return frame(card, { ...words, found: findings.take(path) }, (ties) =>
    dropDown({ ...ties, value: chosen, options: choices, onPick }),
  );
}
