// The validator's words, and the models'.

import { h } from "../dom.js";
import { t } from "../language.js";

/** Text in which `this` is code. */
export const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", null, part) : part));

export function looseningText({ before, after }) {
  const shown = (value) => (value === null ? t("unset") : h("code", null, value));
  return [shown(before), " → ", shown(after)];
}

/** What stands in for a part of the page that could not be drawn. */
export const faultView = (error) =>
  h("p.banner.error", null, t("fault.part"), " ", h("code", { lang: "en" }, String(error)));

export const hasError = (findings) => findings.some((finding) => finding.severity === "error");

/** Away from its own field, a finding says which key it is about. */
export function findingsView(findings, { id, atField = false, knownHint } = {}) {
  const view = (finding) => {
    const { code, path, message, hint, severity, excerpt } = finding;
    if (code === "LOOSENS") {
      const key = !atField && finding.key && [h("code", null, finding.key), " "];
      return h("p.finding.warning", null, t("loosens.field"), " ", key, looseningText(finding));
    }
    if (atField && code === "MISSING_KEY") return h("p.finding.missing", null, t("required"));
    const key = !atField && Array.isArray(path) && path.findLast((step) => typeof step === "string");
    return h(
      "div.finding",
      { class: severity, lang: "en" },
      h("p", null, key && !message.includes(`\`${key}\``) && [h("code", null, key), " "], prose(message)),
      excerpt && h("pre", null, excerpt),
      hint !== knownHint && h("p.hint", null, prose(hint)),
    );
  };
  return findings.length > 0 && h("div.findings", { id }, findings.map(view));
}
