// The files that go with the draft. Each keeps its own answer, so typing does not send it again.

import { $, element } from "./dom.js";

const STATES = { pass: "passed", flag: "flagged", block: "blocked", error: "not checked" };
const UNREADABLE = "A file has changed since you added it, or is a folder. Remove it and add the file again.";
/** Entries of `{ file, answer }`. The answer is null until the file is checked for the present readers. */
export const files = [];

export function watchFiles(changed) {
  const add = (chosen) => {
    for (const file of chosen) {
      const entry = { file, answer: null, state: element("span.state") };
      const remove = element("button.remove", "×");
      const row = element("li.chip", element("bdi", file.name), entry.state, remove);
      remove.ariaLabel = `Remove ${file.name}`;
      remove.onclick = () => {
        files.splice(files.indexOf(entry), 1);
        row.remove();
        $("pick").focus();
        changed();
      };
      files.push(entry);
      $("files").append(row);
    }
    changed();
  };
  $("pick").onclick = () => $("picker").click();
  $("picker").onchange = ({ target }) => {
    add(target.files);
    target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault(); // or the browser would leave the page to show the file
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop" && !$("check").hidden) add(event.dataTransfer.files);
    });
  }
}

export function showFiles() {
  for (const { answer, state } of files) {
    state.textContent = STATES[answer?.verdict] ?? "checking…";
    state.dataset.state = answer?.verdict ?? "checking";
  }
}

/** Return the file as a request holds it. */
export function encoded({ file }) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(UNREADABLE));
    reader.readAsDataURL(file);
  });
}
