// The box of YAML for the keys that have no control.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { helpButton, helpOf, helpText, textBox } from "./fields.js";
import { findingsView, hasError, prose } from "./messages.js";

/** It is drawn last, and takes the findings that are left. `box` names one that is not the card's own. */
export function otherKeysView({ card, findings, model, path }, { box = "", beforeTyping } = {}) {
  const [id, found] = [card.idOf([...path, "other keys"]), findings.take(path)];
  const shown = card.fromServer.otherKeys;
  const title = t(card.fitsForm ? "otherKeys" : "otherKeys.whole");
  const entry = (key) => [h("dt", null, h("code", null, key)), h("dd", null, prose(helpOf(model, key)))];
  const onText = (typed) => {
    beforeTyping?.();
    card.otherKeys[box] = typed;
  };
  return h(
    "div.section",
    { key: "other keys" },
    h("div.caption", null, h("h3", null, h("label", { for: id }, title)), helpButton(card, id, title)),
    helpText(card, id, () => [
      h("p", null, t("otherKeys.help")),
      h("dl", null, state.form.otherKeys[model].map(entry)),
    ]),
    shown &&
      textBox({
        id,
        class: !box && "tall",
        value: card.otherKeys[box] ?? shown[box] ?? "",
        placeholder: "env: {LC_ALL: C}",
        multiline: true,
        "aria-invalid": hasError(found),
        "aria-describedby": found.length ? `${id}/findings` : null,
        onText,
      }),
    findingsView(found, { id: `${id}/findings` }),
  );
}
