// Light or dark: the system's choice, until the other is asked for.

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
}

export function switchTheme() {
  if (isDark() !== system.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", isDark() ? "light" : "dark");
  applyTheme();
}
