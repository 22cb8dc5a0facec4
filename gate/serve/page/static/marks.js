// Marks are painted on a copy of the text that lies behind the text box, so the box itself stays the browser's own.

import { $, element } from "./dom.js";

let painted = { text: "", spans: [] };
const stretches = new WeakMap(); // of each mark: its start, its end and the spans over it

/** Give each finding that is in the text `from` and `to`. The gate counts code points, and a text box UTF-16 units. */
export function placed(text, findings) {
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return findings.map((found) => (found.in_text ? { ...found, from: units[found.start], to: units[found.end] } : found));
}

/** Cut the text at every edge of a span, so that a stretch where several overlap is one mark that has them all. */
export function paint(text, spans) {
  painted = { text, spans };
  const edges = [...new Set([0, text.length, ...spans.flatMap(({ from, to }) => [from, to])])].sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, index) => {
    const piece = text.slice(edges[index], end);
    const over = spans.filter(({ from, to }) => from < end && end <= to);
    if (!over.length) return piece;
    const mark = element(over.some(({ action }) => action === "block") ? "mark.block" : "mark.flag", piece);
    mark.classList.toggle("several", over.length > 1);
    stretches.set(mark, { start: edges[index], end, over });
    return mark;
  });
  $("marks").replaceChildren(...pieces, "\n"); // a text box shows a last, empty line
  $("tip").hidden = true;
}

/** Until the next answer, the marks before and after an edit move with their words, and those it touched go. */
export function follow(text) {
  const old = painted.text;
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const shift = text.length - old.length;
  const moved = (span) => (span.to <= head ? span : { ...span, from: span.from + shift, to: span.to + shift });
  paint(text, painted.spans.filter(({ from, to }) => to <= head || from >= old.length - tail).map(moved));
}

const markAt = (offset) =>
  [...$("marks").children].findLast((mark) => stretches.get(mark).start <= offset && offset <= stretches.get(mark).end);

export function select({ from, to }) {
  $("draft").setSelectionRange(from, to);
  $("draft").focus({ preventScroll: true });
  markAt(from)?.scrollIntoView({ block: "center" });
}

/** Show `describe(finding)` beside the mark that is under the pointer or the caret. */
export function watchMarks(describe) {
  const [draft, tip] = [$("draft"), $("tip")];
  const explain = (mark) => {
    tip.hidden = !mark;
    if (!mark) return;
    tip.replaceChildren(...stretches.get(mark).over.map(describe));
    const [line, frame] = [[...mark.getClientRects()].at(-1), draft.getBoundingClientRect()];
    tip.style.top = `${line.bottom - frame.top + 6}px`;
    tip.style.left = `${Math.max(8, Math.min(line.left - frame.left, frame.width - tip.offsetWidth - 8))}px`;
  };
  draft.onmousemove = draft.onclick = ({ clientX, clientY, buttons }) =>
    explain(!buttons && document.elementsFromPoint(clientX, clientY).find((under) => stretches.has(under)));
  draft.onkeyup = ({ key }) => explain(/^(Arrow|Home|End)/.test(key) && markAt(draft.selectionStart));
  draft.onmouseleave = draft.onblur = () => explain(null);
}
