// The dialogs for export and import.

import { call } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { answer, showDialog } from "./dialog.js";
import { textBox } from "./fields.js";
import { findingsView } from "./messages.js";
import { nameList } from "./questions.js";

/** One card, or without one all the tools, as the draft has them. */
export async function showExport(card = null) {
  const text = await state.draft.export(card);
  let isCopied = false;
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    isCopied = true;
  };
  const download = () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    link.download = `${card?.name || "tools"}.json`;
    link.click();
    URL.revokeObjectURL(link.href);
  };
  showDialog(t("export"), () => ({
    body: textBox({ class: "document", value: text, readonly: true, multiline: true, "aria-label": "JSON" }),
    actions: [
      h("button", { onclick: download }, t("download")),
      h("button.primary", { onclick: copy }, t(isCopied ? "copied" : "copy")),
    ],
  }));
}

/** Windows PowerShell saves UTF-16, with its byte order mark. */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes);
}

export function showImport(initial = "") {
  let text = "";
  let reading = null; // The server's reading of `text`, once it has come.
  const read = async (given) => {
    [text, reading] = [given, null];
    const result = given.trim() ? await call("import", { text: given }) : null;
    if (given === text) reading = result;
  };
  const chooseFile = async ({ target: { files } }) => files.length && read(await textOf(files[0]));
  showDialog(t("import"), () => {
    const tools = reading?.tools ?? [];
    const names = Map.groupBy(
      tools.map((tool) => tool.tree.name),
      (name) => (state.draft.named(name) ? "replaces" : "adds"),
    );
    const outcome = (name, selector) =>
      names.has(name) &&
      h(
        selector,
        { class: name },
        h("p", null, t(`import.${name}`, { count: names.get(name).length })),
        nameList(names.get(name)),
      );
    const box = { class: "document", placeholder: t("import.placeholder"), "aria-label": t("import.placeholder") };
    return {
      body: [
        textBox({ ...box, value: text, multiline: true, onText: read }),
        h(
          "div.sources",
          null,
          h("label.button", null, t("chooseFile"), h("input.unseen", { type: "file", onchange: chooseFile })),
          h("span.hint", null, t("import.toolkits")),
          toolkitButtons((toolkit) => read(toolkit.text)),
        ),
        findingsView(reading?.findings ?? []),
        outcome("replaces", "div.banner.warning"),
        outcome("adds", "div.banner"),
      ],
      actions: [
        h("p.hint", null, t("import.draftOnly")),
        answer("button.primary", t("import.confirm"), () => state.draft.take(tools), { disabled: !tools.length }),
      ],
    };
  });
  return read(initial);
}

export const toolkitButtons = (onPick) =>
  state.toolkits.map((toolkit) =>
    h("button.toolkit", { title: toolkit.summary, onclick: () => onPick(toolkit) }, toolkit.name),
  );
