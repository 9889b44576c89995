// What the page asks before a draft could be lost.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { answer, showDialog } from "./dialog.js";

export function unlessUnsaved(action) {
  if (!state.draft.isDirty) return action();
  showDialog(t("discard.title"), () => ({
    body: h("p", null, t("discard.text")),
    actions: [answer("button", t("keepEditing")), answer("button.danger", t("discard"), action)],
  }));
}

/** Without `keep`, the file can't be read at present. */
export function askAboutOutsideEdit({ overwritten, keep, discard }) {
  const nameOf = (card) => (card === state.draft.settings ? t("settings") : card.name);
  const clash = [h("p", null, t("moved.overwrites")), nameList(overwritten.map(nameOf))];
  showDialog(t("moved.title"), () => ({
    body: [
      h("p", null, t(keep ? "moved.text" : "moved.unreadable")),
      keep && overwritten.length > 0 && h("div.banner.warning", null, clash),
    ],
    actions: [
      answer("button", t("keepEditing")),
      answer("button.danger", t("moved.discard"), discard),
      keep && answer("button.primary", t("moved.keep"), keep),
    ],
  }));
}

export const nameList = (names) =>
  h(
    "ul.names",
    null,
    names.map((name) => h("li", null, h("code", null, name))),
  );
