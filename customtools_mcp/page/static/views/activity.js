// What running servers have made of a tool.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { section } from "./fields.js";

const troubleOf = (card) => state.pulse.troubled.find((each) => each.tool === card.name);

export function troubleChip(card) {
  const trouble = troubleOf(card);
  return trouble && h("span.chip.warning", null, t(`state.${trouble.state}`));
}

export function troubleNote(card) {
  const trouble = troubleOf(card);
  const why = trouble && h("p.hint", { lang: "en" }, trouble.why);
  return trouble && h("div.banner.warning", null, h("p", null, t(`state.${trouble.state}.help`)), why);
}

export function callsView(card) {
  const calls = state.pulse.calls.filter((call) => call.tool === card.name);
  const when = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });
  const row = ({ time, code, durationMs, arguments: given }) =>
    h(
      "li",
      null,
      h("span.chip", { class: code ? "error" : "success" }, code ?? t("calls.ok")),
      h("code.arguments", null, JSON.stringify(given)),
      h("span.hint", null, `${durationMs} ms · ${when.format(time * 1000)}`),
    );
  return calls.length > 0 && section(card, "calls", h("ol.calls", null, calls.map(row)));
}
