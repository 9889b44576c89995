// The page's words. English help comes from the server's models; another language brings its own.

import { fetchJson } from "./api.js";
import { prefer, preference } from "./preferences.js";

let strings = { texts: {} };

export const language = () => preference("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export async function loadLanguage() {
  if (strings.language === language()) return;
  strings = { language: language(), ...(await fetchJson(`strings/${language()}.json`)) };
  document.documentElement.lang = strings.tag;
}

export const switchLanguage = (chosen) => Promise.all([prefer("language", chosen), loadLanguage()]);

export const hasText = (name) => Object.hasOwn(strings.texts, name);

/** A pair is a singular and a plural, chosen by `count`. A missing text shows as its name. */
export function t(name, values = {}) {
  if (!hasText(name)) {
    console.warn(`There is no text named ${name}`);
    return String(name);
  }
  const text = strings.texts[name];
  const form = Array.isArray(text) ? text[values.count === 1 ? 0 : 1] : text;
  return form.replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

/** Keys that mean something else in one model have an entry "Model.key". */
const entry = (table, model, key) => table[`${model}.${key}`] ?? table[key];

export const labelOf = (model, key) => entry(strings.labels, model, key) ?? key;
export const translatedHelp = (model, key) => entry(strings.help, model === "CmdShell" ? "Shell" : model, key);
export const choiceName = (key, choice) => entry(strings.choices, key, choice) ?? String(choice);
