// Who the draft is for: the groups that are ticked, and whatever is typed.

import { $, element } from "./dom.js";

const ENTRY = /(?:"[^"]*"?|\([^)]*\)?|[^,;،؛])+/g; // a comma inside quotes or brackets is part of a name
const boxes = () => [...$("audiences").querySelectorAll("input")];

export function offerAudiences(audiences) {
  const ticked = new Set(readers().to);
  $("audiences").replaceChildren(
    ...audiences.map(({ name, description }) => {
      const box = Object.assign(element("input"), { type: "checkbox", value: name, checked: ticked.has(name) });
      box.autocomplete = "off";
      return Object.assign(element("label.chip", box, element("bdi", name)), { title: description ?? "" });
    }),
  );
}

/** What is typed and names no group goes as `untrusted_to`, where a slip is an outsider and never an error. */
export function readers() {
  const to = boxes().filter((box) => box.checked).map((box) => box.value);
  const untrusted = [];
  for (const entry of ($("to").value.match(ENTRY) ?? []).map((piece) => piece.trim()).filter(Boolean)) {
    const group = boxes().find((box) => box.value.toLowerCase() === entry.toLowerCase());
    (group ? to : untrusted).push(group?.value ?? entry);
  }
  return { to, untrusted_to: untrusted.length ? untrusted : null };
}

/** Say how the gate took each address, since a mistyped one changes the answer. */
export function showReaders(taken = []) {
  const { to, untrusted_to } = readers();
  const sentences = taken.map(({ recipient, name }) =>
    recipient
      ? element("span", element("bdi", recipient), " counts as ", name ? element("bdi", name) : "an outsider", ". ")
      : "What is not an address counts as an outsider. ",
  );
  if (!to.length && !untrusted_to) sentences.push("With no reader named, the draft is checked for an outsider.");
  $("counted-as").replaceChildren(...sentences);
}
