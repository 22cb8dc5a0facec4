// Show one state of the check: empty, checking, pass, flag, block or error.

import { $, counted, say } from "./dom.js";
import { cardFor } from "./findings.js";

const WORST_FIRST = ["error", "block", "flag", "pass"];
const MOST_CARDS = 100;

/** Join the answers for the text and for each file. The worst of them decides. */
export function joined(answers) {
  const sum = (key) => answers.reduce((total, answer) => total + (answer[key] ?? 0), 0);
  return {
    state: WORST_FIRST.find((verdict) => answers.some((answer) => answer.verdict === verdict)) ?? "error",
    error: answers.find((answer) => answer.error)?.error,
    findings: answers.flatMap((answer) => answer.listed ?? []),
    blocks: sum("blocks"),
    flags: sum("flags"),
    fix: answers[0].fix,
  };
}

function wordsFor({ state, error, blocks, flags }) {
  const looks = (more) => `${counted(flags, `${more}thing is`, `${more}things are`)} worth a look`;
  const rest = flags ? `, and ${looks("more ")}` : `. ${blocks === 1 ? "It is" : "They are"} listed below`;
  switch (state) {
    case "empty": return ["Nothing to check yet", "Paste a draft or add a file, and say who will read it."];
    case "checking": return ["Checking…", "Wait for the result before you send."];
    case "pass": return ["Passed", "Nothing was found that these readers should not see."];
    case "flag": return ["Flagged", `You may send this, but ${looks("")} first.`];
    case "block": return ["Blocked", `${counted(blocks, "thing")} must change before you send this${rest}.`];
    default: return ["Could not check", `${error} Do not send this yet.`];
  }
}

export function showVerdict(result) {
  const { state, fix, findings = [], blocks = 0, flags = 0 } = result;
  const [headline, advice] = wordsFor(result);
  const waiting = state === "checking";
  const mayCopy = ["pass", "flag"].includes(state) && $("draft").value.trim() !== "";
  $("verdict").dataset.state = state;
  say("headline", headline);
  say("advice", advice);
  // These stay focusable, so that the keyboard keeps its place and a press can say why nothing happened.
  $("copy").ariaDisabled = !mayCopy;
  $("copy").classList.toggle("primary", mayCopy);
  $("fix").ariaDisabled = waiting;
  $("retry").hidden = state !== "error";
  $("findings").inert = waiting; // the last ones stay, dimmed, so that the page does not jump at each key
  if (waiting) return;
  $("fix").hidden = !fix;
  $("fix").classList.toggle("primary", !mayCopy);
  if (fix) say("fix", `Apply ${counted(fix.edits, "safe fix", "safe fixes")}`);
  const blocksFirst = [...findings].sort((a, b) => (b.action === "block") - (a.action === "block"));
  $("findings").replaceChildren(...blocksFirst.slice(0, MOST_CARDS).map(cardFor));
  const left = blocks + flags - $("findings").children.length;
  say("more", left ? `And ${left.toLocaleString("en")} more, which are listed once these are dealt with.` : "");
}
