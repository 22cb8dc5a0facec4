// The second view: what was stopped or flagged, newest first.

import { $, element, say } from "./dom.js";
import { ask } from "./server.js";

const KINDS = {
  term: "Protected name",
  pattern: "Protected identifier",
  fact: "Private fact",
  document: "Private document",
  secret: "Password or key",
  confidential: "Confidential",
  reference: "Unclear to the reader",
  residue: "Left over from drafting",
  echo: "Left over from drafting",
  input: "Not fully checked",
};
const WHEN = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
let loading = new AbortController();

function rowFor({ time, event, draft, to, reasons }) {
  const why = reasons.map(({ rule, fact, count }) =>
    element("p", KINDS[rule.split(".")[0]] ?? "Other", count > 1 && ` × ${count}`, " ", element("bdi.quiet", fact ?? rule)),
  );
  const names = to.flatMap((name) => [", ", element("bdi", name === "public" || !name ? "an outsider" : name)]);
  const outcome = event === "stopped" ? element("span.block", "Stopped") : element("span.flag", "Flagged");
  return element(
    "tr",
    element("td", WHEN.format(new Date(time))),
    element("td.kind", outcome),
    element("td.to", ...names.slice(1)),
    element("td", ...why, Boolean(draft) && element("p.quiet", "In ", element("bdi", draft))),
  );
}

export async function showLog() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  $("entries").hidden = true;
  say("log-summary", "Loading…");
  try {
    const { entries, stopped, flagged } = await ask(`log?since=${$("since").value}`, undefined, signal);
    if (signal.aborted) return;
    const cut = stopped + flagged > entries.length ? ` The latest ${entries.length} are shown.` : "";
    const totals = `${stopped.toLocaleString("en")} stopped, ${flagged.toLocaleString("en")} flagged.${cut}`;
    say("log-summary", entries.length ? totals : "Nothing was stopped or flagged in this period.");
    $("entries").tBodies[0].replaceChildren(...entries.map(rowFor));
    $("entries").hidden = !entries.length;
  } catch (error) {
    if (!signal.aborted) say("log-summary", `The log could not be read. ${error.message}`);
  }
}
