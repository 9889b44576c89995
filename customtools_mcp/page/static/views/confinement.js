// How a tool is confined. The server's policy decides that; this only puts it into words.

import { h } from "../dom.js";
import { choiceName, t } from "../language.js";
import { state } from "../state.js";
import { at } from "../tree.js";

/** A tool that has no valid definition gets none. */
export function confinementChip(name) {
  const confinement = at(state.draft.outcome, ["confinement", name]);
  if (!confinement) return null;
  const { sandbox, hosts } = confinement;
  const tone = sandbox === null ? "warning" : "success";
  return h("span.chip.confinement", { class: tone, title: hosts.join("\n") || null }, wordsFor(sandbox, hosts));
}

function wordsFor(sandbox, hosts) {
  if (sandbox === null) return t("unconfined");
  const reach = hosts.length > 0 && t("hosts.count", { count: hosts.length });
  if (sandbox === "danger-full-access") return reach || t("noNetwork");
  return [choiceName("sandbox", sandbox), reach && ` · ${reach}`];
}
