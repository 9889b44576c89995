// The language and the theme. The server remembers them; the browser's copy only spares a flash at the start.

import { call } from "./api.js";

const NAMES = ["language", "theme"];

export const preference = (name) => localStorage.getItem(name);

function copy(name, value) {
  if (value) localStorage.setItem(name, value);
  else localStorage.removeItem(name);
}

export function prefer(name, value) {
  copy(name, value);
  return call("preferences", { chosen: { [name]: value } }).catch(() => {}); // It holds for this tab regardless.
}

export async function fetchPreferences() {
  const kept = await call("preferences");
  for (const name of NAMES) copy(name, kept[name]);
}
