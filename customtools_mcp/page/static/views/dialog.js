// The one modal dialog.

import { h, redraw } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { iconButton } from "./icons.js";

/** `content` is a view that gives {body, actions}. */
export function showDialog(title, content) {
  const onclose = () => {
    if (state.dialog === view) state.dialog = null;
  };
  const view = () => {
    const { body, actions } = content();
    return h(
      "dialog",
      { "aria-labelledby": "dialog-title", created: (element) => element.showModal(), onclose },
      h("h2", { id: "dialog-title" }, title),
      h("div.dialog-body", null, body),
      actions && h("div.dialog-actions", null, actions),
      iconButton("close", t("close"), { class: "dismiss", onclick: closeDialog }),
    );
  };
  state.dialog = view;
}

export function closeDialog() {
  document.querySelector("dialog")?.close(); // Closing, unlike removing, hands the focus back.
  state.dialog = null;
  redraw();
}

/** A button that answers the dialog. */
export function answer(selector, label, action, props = {}) {
  const onclick = () => {
    closeDialog();
    return action?.();
  };
  return h(selector, { ...props, onclick }, label);
}
