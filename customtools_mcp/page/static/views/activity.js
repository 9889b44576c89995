// What running servers have made of a tool.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { section } from "./fields.js";
import { prose } from "./messages.js";

const FEW = 3;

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

export function waitingChip(names) {
  const subjects = names.flatMap((name) => [`tool ${name}`, `shell ${name}`]);
  const isWaiting = state.pulse.waiting.some(({ subject }) => subjects.includes(subject));
  return isWaiting && h("span.chip.warning", null, t("waiting"));
}

/** Changes that someone else made in the workspace. The page can't accept them: that takes a terminal. */
export function waitingView() {
  const { waiting } = state.pulse;
  const row = ({ change }) => {
    const [heading, ...lines] = change.split("\n");
    const props = { lang: "en", open: waiting.length <= FEW };
    return h("details", props, h("summary", null, heading), h("pre", null, lines.join("\n")));
  };
  return (
    waiting.length > 0 &&
    h(
      "section.banner.warning.waiting",
      null,
      h("h2", null, t("waiting.title", { count: waiting.length })),
      h("p", null, prose(t("waiting.text"))),
      h("pre.command", null, "customtools-mcp trust"),
      waiting.map(row),
    )
  );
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
