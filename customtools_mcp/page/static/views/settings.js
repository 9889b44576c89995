// The card for all of a file that isn't a tool: the shells, and the settings.

import { h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { at, keysAt, remove, set } from "../tree.js";
import { waitingChip } from "./activity.js";
import { field, frame, grid, moreButton, section, toggle } from "./fields.js";
import { foldingCard, headOf } from "./folding.js";
import { findingsView, prose } from "./messages.js";
import { otherKeysView } from "./other-keys.js";

const SHELL_KEYS_UP_FRONT = ["sandbox", "network", "approval", "timeoutMs"];

export function settingsView(card, found) {
  const shells = keysAt(card.tree, ["shells"]);
  const withoutToolkits = (tree) => JSON.stringify({ ...tree, use: undefined });
  const isEdited = "" in card.otherKeys || withoutToolkits(card.tree) !== withoutToolkits(card.base);
  const head = {
    ...headOf(card),
    change: isEdited && "edited",
    title: h("span.title", null, t("settings")),
    summary: t("settings.summary"),
    chips: [waitingChip(shells), shells.map((name) => h("span.chip.mode", null, name))],
    classes: "settings",
  };
  const place = { card, findings: new Findings(found), model: "FileSettings", path: [] };
  return foldingCard(head, found, () => {
    if (!card.fitsForm) return h("p.section", null, prose(t("settings.noPlace")));
    const fieldsOf = (name, model) =>
      grid(
        state.form.sections[name].map((key) =>
          field({ ...place, model }, key, key === "instructions" ? { width: "full" } : {}),
        ),
      );
    const names = new Set([...Object.keys(state.form.shells), ...shells]);
    return [
      section(
        card,
        "shells",
        h(
          "ul.pieces",
          null,
          [...names].map((name) => shellView(place, name)),
        ),
      ),
      section(card, "server", fieldsOf("server", "ServerSettings")),
      section(card, "file", fieldsOf("file", "FileSettings")),
      otherKeysView(place),
    ];
  });
}

function shellView({ card, findings }, name) {
  const path = ["shells", name];
  const [id, model] = [card.idOf(path), at(state.form.shells, [name])];
  const isOn = keysAt(card.tree, ["shells"]).includes(name);
  const isUnfolded = card.unfolded.has(id);
  const keys = isOn && model ? Object.keys(state.form.fields[model]) : [];
  const shown = [
    ...SHELL_KEYS_UP_FRONT.filter((key) => keys.includes(key)),
    ...keys.filter((key) => isUnfolded && !SHELL_KEYS_UP_FRONT.includes(key)),
  ];
  const hasFurtherKeys = keysAt(card.tree, path).some((key) => !SHELL_KEYS_UP_FRONT.includes(key));
  const onFlip = (wanted) =>
    card.edit((tree) => {
      if (keysAt(tree, ["shells"]).includes(name) === wanted) return [];
      if (wanted) return [set(path, card.shelf[`shell/${name}`] ?? {}, { bare: true })];
      card.shelf[`shell/${name}`] = at(tree, path);
      return [remove(path)];
    }, id);
  return h(
    "li.shell",
    { key: name },
    h(
      "div.shell-head",
      null,
      frame(card, { id, label: name, isSwitch: true }, (ties) => toggle({ ...ties, checked: isOn, onFlip })),
      model && h("span.hint", null, t(`shell.${name}`)),
      keys.length > 0 && moreButton(card, id, hasFurtherKeys),
    ),
    shown.length > 0 && grid(shown.map((key) => field({ card, findings, model, path }, key))),
    findingsView(findings.take(path)),
  );
}
