// A finding in the writer's words: what kind it is, why it matters and what to write instead.

import { element } from "./dom.js";
import { select } from "./marks.js";

const TYPES = { 1: "Confidential", 2: "Unclear to the reader", 3: "Left over from drafting" };
const ACTIONS = { block: "Must change", flag: "Worth a look" };
const LONGEST_QUOTE = 160;

/** The gate words a reason to follow the quoted words, as in "is a placeholder". */
const sentence = (reason) =>
  reason.replace(/^is /, "this is ").replace(/^./u, (first) => first.toUpperCase()).replace(/[^.!?؟]$/u, "$&.");

function heading({ type, action }) {
  return element("p.kind", element("strong", TYPES[type] ?? "Not fully checked"), element(`span.${action}`, ACTIONS[action]));
}

function explanation({ message, say }) {
  return [
    element("p.reason", element("bdi", sentence(message))),
    say ? element("p.instead", "Write ", element("ins", element("bdi", say)), " instead.") : null,
  ];
}

export const tipFor = (finding) => element("div", heading(finding), ...explanation(finding));

export function cardFor(finding) {
  const { action, text, in_text, part, line, before, after } = finding;
  const characters = [...(text ?? "")];
  const words = element(`mark.${action}`, characters.slice(0, LONGEST_QUOTE).join(""), characters.length > LONGEST_QUOTE && "…");
  const quote = in_text ? element("button.quote", words) : element("p.quote", before, words, after);
  quote.dir = "auto";
  if (in_text) {
    quote.ariaLabel = `${words.textContent}: select it in the draft, line ${line}`;
    quote.onclick = () => select(finding);
  }
  const place = !in_text && element("p.place.quiet", "In ", part ? element("bdi", part) : "the draft");
  return element("li.card", heading(finding), place, Boolean(text) && quote, ...explanation(finding));
}
