// The free-form block, for the keys that have no control.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { helpButton, helpOf, helpText, textBox } from "./fields.js";
import { findingsView, hasError, prose } from "./messages.js";

/** It is drawn last, and takes the findings that are left. */
export function remainderView({ card, findings }, model) {
  const [id, found] = [card.idOf(["remainder"]), findings.take([])];
  const text = card.remainder ?? card.fromServer.remainder;
  const title = t(card.fitsForm ? "remainder" : "remainder.whole");
  const entry = (key) => [h("dt", null, h("code", null, key)), h("dd", null, prose(helpOf(model, key)))];
  return h(
    "div.section",
    { key: "remainder" },
    h("div.caption", null, h("h3", null, h("label", { for: id }, title)), helpButton(card, id, title)),
    helpText(card, id, () => [
      h("p", null, t("remainder.help")),
      h("dl", null, state.form.remainderKeys[model].map(entry)),
    ]),
    text !== null &&
      textBox({
        id,
        class: "tall",
        value: text,
        placeholder: "env: {LC_ALL: C}",
        multiline: true,
        "aria-invalid": hasError(found),
        "aria-describedby": found.length ? `${id}/findings` : null,
        onText: (typed) => (card.remainder = typed),
      }),
    findingsView(found, { id: `${id}/findings` }),
  );
}
