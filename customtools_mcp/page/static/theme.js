// Light or dark: the system's choice, until the other is asked for.

import { prefer, preference } from "./preferences.js";

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => (preference("theme") ?? (system.matches ? "dark" : "light")) === "dark";

export function applyTheme() {
  document.documentElement.dataset.theme = preference("theme") ?? "system";
}

export function switchTheme() {
  const other = isDark() ? "light" : "dark";
  const stored = prefer("theme", isDark() === system.matches ? other : null);
  applyTheme();
  return stored;
}
