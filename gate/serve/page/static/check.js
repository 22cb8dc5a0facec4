// The draft's check. Every change starts a new round at once, and only the latest round may show or copy anything.

import { $, counted, say } from "./dom.js";
import { encoded, files, showFiles, watchFiles } from "./files.js";
import { tipFor } from "./findings.js";
import { follow, paint, placed, watchMarks } from "./marks.js";
import { readers, showReaders } from "./readers.js";
import { ask } from "./server.js";
import { joined, showVerdict } from "./verdict.js";

const PAUSE = 250; // milliseconds without a key
const MOST_BYTES = 64 << 20; // of all files together
const draft = $("draft");
let round = new AbortController();
let result = { state: "empty" };
let beforeFixes = null;
let logged = false; // whether this very draft is in the log already

function show(next) {
  result = next;
  showVerdict(result);
  showFiles();
}

function newRound() {
  round.abort();
  round = new AbortController();
  say("notice", "");
  return round.signal;
}

function changed(pause = 0) {
  const signal = newRound();
  logged = false;
  $("undo").hidden = beforeFixes === null;
  if (!draft.value.trim() && !files.length) {
    paint(draft.value, []);
    showReaders();
    return show({ state: "empty" });
  }
  follow(draft.value);
  show({ state: "checking" });
  setTimeout(() => signal.aborted || check(signal), pause);
}

/** Check the files again too, as is needed for other readers or another policy. */
export function checkAll(pause = 0) {
  for (const entry of files) entry.answer = null;
  showReaders();
  changed(pause);
}

async function answerFor(path, text, entries, signal) {
  try {
    if (entries.length && files.reduce((bytes, { file }) => bytes + file.size, 0) > MOST_BYTES) {
      throw new Error(`The files may hold ${MOST_BYTES >> 20} MB together. Take one out.`);
    }
    const to = readers();
    return await ask(path, { text, ...to, files: await Promise.all(entries.map(encoded)) }, signal);
  } catch (error) {
    return { verdict: "error", error: error.message };
  }
}

async function check(signal) {
  const text = draft.value;
  const answer = await answerFor("check", text, [], signal);
  if (signal.aborted) return;
  const findings = placed(text, answer.listed ?? []);
  paint(text, findings.filter(({ in_text }) => in_text));
  showReaders(answer.readers);
  for (const entry of files.filter(({ answer }) => !answer || answer.error)) {
    const its = await answerFor("check", "", [entry], signal);
    if (signal.aborted) return;
    // The name is isolated, so that one in Persian does not reorder the sentence round it.
    entry.answer = its.error ? { ...its, error: `\u2068${entry.file.name}\u2069: ${its.error}` } : its;
    showFiles();
  }
  show(joined([{ ...answer, listed: findings }, ...files.map((entry) => entry.answer)]));
}

function replaceText(text, undoable, notice) {
  [draft.value, beforeFixes] = [text, undoable];
  changed();
  say("notice", notice);
}

function applyFixes() {
  if (!result.fix) return;
  const { text, edits } = result.fix;
  replaceText(text, beforeFixes ?? draft.value, `${counted(edits, "fix", "fixes")} applied. Read the draft once more.`);
  $("undo").focus();
}

function undoFixes() {
  replaceText(beforeFixes, null, "Your own words are back.");
  $("copy").focus();
}

/** Copying is this page's send: the whole is checked once more, under the policy of this moment, and is logged. */
async function copy() {
  const [{ state }, { signal }, text] = [result, round, draft.value];
  if (!text.trim()) return say("notice", "There is no text to copy.");
  if (["checking", "error"].includes(state)) return say("notice", "Not copied, because this draft has not been checked.");
  const path = logged ? "check" : "send";
  logged = true;
  say("notice", "Checking once more…");
  const { verdict, error } = await answerFor(path, text, files, signal);
  if (signal.aborted) return;
  if (error) {
    logged = false;
    for (const entry of files) entry.answer = { verdict, error }; // one of them may have changed on disk
    show({ ...result, state: "error", error });
    say("notice", "Not copied.");
  } else if (verdict !== state) {
    checkAll();
    say("notice", "Not copied, because the rules have changed. Look at the new result first.");
  } else if (verdict === "block") {
    say("notice", "Not copied, because it is still blocked. Pasting now would give whatever you copied before.");
  } else {
    const copied = await toClipboard(text);
    if (signal.aborted) return;
    say("notice", copied ? "Copied. Paste it over the old text in your mail." : "Now copy the selected text yourself.");
  }
}

async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    draft.select(); // a page on plain HTTP has only the older way
    return document.execCommand("copy");
  }
}

export function watchDraft() {
  draft.oninput = () => {
    beforeFixes = null;
    changed(PAUSE);
  };
  draft.oncopy = () => {
    if (result.state === "block") say("notice", "You copied from a draft that is still blocked. Do not send it as it is.");
  };
  $("to").oninput = () => checkAll(PAUSE);
  $("audiences").oninput = () => checkAll();
  $("fix").onclick = applyFixes;
  $("undo").onclick = undoFixes;
  $("copy").onclick = copy;
  watchFiles(changed);
  watchMarks(tipFor);
}
