// Requests to the gate. The token lives in this module alone, and goes when the page does.

const ASK = "If it goes on, tell whoever looks after the gate.";
const FAILURES = {
  401: "The access token is needed.",
  403: "The gate does not answer at this address. Ask whoever looks after it for the right one.",
  413: "This is more than the gate can check at once. Take out a file, or shorten the draft.",
  429: "The gate is busy. Try again in a moment.",
};
let token = "";

export const useToken = (value) => (token = value);

/** Return the answer, or throw an Error in words for the writer. A missing token also raises the event "locked". */
export async function ask(path, body, signal) {
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal, cache: "no-store" };
  const response = await fetch(`page/${path}`, request).catch(() => null);
  if (!response) throw new Error(`The gate cannot be reached. ${ASK}`);
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status === 401) dispatchEvent(new CustomEvent("locked", { detail: { refused: Boolean(token) } }));
  throw new Error(answer?.for_writer ?? FAILURES[response.status] ?? `The gate is busy or has a fault. ${ASK}`);
}
