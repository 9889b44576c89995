// Talking to the server, with the secret that the link's one-time ticket was traded for.

import { redraw } from "./dom.js";

const OVERDUE_MS = 3000;
const overdue = new Set();

class ApiError extends Error {
  /** `status` is 0 when the server could not be reached. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const UNREACHABLE = 0;
export const UNAUTHORIZED = 401;
export const STALE = 409;

/** Whether the server has left a request unanswered for long. */
export const isSilent = () => overdue.size > 0;

export async function enter() {
  const ticket = location.hash.slice(1);
  if (!ticket) return;
  history.replaceState(null, "", location.pathname);
  try {
    sessionStorage.setItem("secret", await post("enter", ticket, {}));
  } catch (error) {
    if (error.status !== UNAUTHORIZED) throw error; // This tab may be the one that used it.
  }
}

export function call(action, parameters = {}) {
  return post(`api/${action}`, sessionStorage.getItem("secret"), parameters);
}

/** A late request is never given up: the server may still carry it out. */
async function post(path, token, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const timer = setTimeout(() => {
    overdue.add(timer);
    redraw();
  }, OVERDUE_MS);
  try {
    return await fetchJson(path, { method: "POST", headers, body: JSON.stringify(body) });
  } finally {
    clearTimeout(timer);
    overdue.delete(timer);
  }
}

export async function fetchJson(path, options) {
  const unreachable = (error) => Promise.reject(new ApiError(UNREACHABLE, error.message));
  const response = await fetch(path, options).catch(unreachable);
  if (response.ok) return response.json().catch(unreachable);
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(response.status, reply.error);
}
