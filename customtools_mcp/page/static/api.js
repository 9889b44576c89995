// Talking to the server, with the secret that the link's one-time ticket was traded for.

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

async function post(path, token, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch((error) => {
    throw new ApiError(UNREACHABLE, error.message);
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new ApiError(response.status, reply.error);
  return reply;
}
