// Start the page, and choose between its views: the check, the log, and the question for a token.

import { checkAll, watchDraft } from "./check.js";
import { $, say } from "./dom.js";
import { showLog } from "./log.js";
import { offerAudiences } from "./readers.js";
import { ask, useToken } from "./server.js";

let locked = false;

function showView() {
  const view = locked ? "unlock" : location.hash === "#log" ? "log" : "check";
  for (const id of ["unlock", "check", "log"]) $(id).hidden = id !== view;
  $("views").hidden = locked;
  for (const link of $("views").children) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  document.title = `${$(view).querySelector("h1").textContent} · gate`;
  if (view === "log") showLog();
}

/** A failure here needs no words of its own: the first check meets it too, and offers to try again. */
async function loadReaders() {
  const setup = await ask("readers").catch(() => null);
  if (!setup) return;
  offerAudiences(setup.audiences);
  $("no-policy").hidden = setup.has_policy;
}

async function start() {
  locked = false;
  await loadReaders();
  if (locked) return;
  showView();
  checkAll();
  $("draft").focus({ preventScroll: true });
}

addEventListener("locked", ({ detail }) => {
  locked = true;
  showView();
  say("token-error", detail.refused ? "That token was not accepted. Check it and try again." : "");
  $("token").focus();
});
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  useToken($("token").value.trim());
  $("token").value = "";
  say("token-error", "");
  start();
};
$("views").onclick = (event) => {
  if (!event.target.hash) return;
  event.preventDefault(); // the browser would scroll past the header
  history.pushState(null, "", event.target.hash);
  showView();
};
addEventListener("hashchange", showView);
$("since").onchange = showLog;
$("retry").onclick = start;
watchDraft();
start();
