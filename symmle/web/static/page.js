// Joins the form, the address and the two views.

import * as address from "./address.js";
import * as data from "./data.js";
import * as derivation from "./derivation.js";
import { $, goTo, measure, onFile, say, showFault } from "./dom.js";
import * as feedback from "./feedback.js";
import * as form from "./form.js";
import { ask, cancel, upload } from "./server.js";

const FIRST_EXAMPLE = "lost-umbrellas";
const PAUSE = 250; // milliseconds without typing, after which the form is read
const tabs = [...document.querySelectorAll("[role=tab]")];
let view = "derive";
let pause;

function remember(options) {
  const settings = [...derivation.settings(), ...(view === "check" ? [["view", view]] : [])];
  return address.write(form.values(), settings, options);
}

// Reads the form and, if it is sound, derives. Resolves to the fault, if there is one.
async function update() {
  clearTimeout(pause);
  cancel("read");
  remember();
  if (form.isBlank()) {
    form.show({});
    return derivation.clear();
  }
  const width = Math.max(10, measure($("parameters-reading")) - 1);
  const reply = await ask("read", { form: form.values(), measure: width });
  if (!reply.answer && !reply.fault) return;
  form.show(reply.answer ?? reply);
  let { fault } = reply.answer ?? reply;
  if (!fault && view === "derive") {
    ({ fault } = await derivation.derive());
    if (fault?.field) form.mark(fault);
  }
  if (fault?.field) derivation.outdate("The problem has an error, which is marked in the form.");
  else if (fault) {
    derivation.outdate("");
    showFault($("derive-fault"), fault);
  }
  return fault;
}

function changed() {
  form.arrange();
  feedback.outdate();
  cancel("read");
  cancel("derive");
  clearTimeout(pause);
  pause = setTimeout(() => {
    data.retry();
    update();
  }, PAUSE);
}

function open(fields, dataFile) {
  form.fill(fields);
  data.reset(dataFile);
  showFault($("source-fault"));
  feedback.outdate();
  derivation.clear();
  $("derive-notice").textContent = "";
}

// What was typed stays in the browser's history, so Back undoes this.
function replace({ answer, fault }, newEntry = true) {
  showFault($("source-fault"), fault);
  if (!answer) return;
  remember();
  open(answer.form, answer.data_file);
  remember({ newEntry });
  update();
}

function choose(name) {
  view = name;
  for (const tab of tabs) {
    const chosen = tab.dataset.view === view;
    tab.ariaSelected = chosen;
    $(tab.dataset.view).hidden = !chosen;
  }
  $("submit").textContent = view === "derive" ? "Derive" : "Go to my solution";
}

function restore() {
  const { fields, query } = address.read();
  choose(query.get("view") === "check" ? "check" : "derive");
  derivation.restore(query);
  open(fields);
  update();
}

$("problem").addEventListener("input", ({ target }) => {
  if (target.id === "family") $("model").value = target.value;
  if (target.id === "model") $("family").value = "";
  if (!target.name && !target.dataset.column && target.id !== "family") return;
  cancel("problem");
  $("example").value = "";
  changed();
});
$("problem").addEventListener("submit", async (event) => {
  event.preventDefault();
  const fault = await update();
  if (fault?.field) form.focusFault();
  else if (view === "check") $("solution").focus();
  else if (event.submitter) goTo($("derive"));
});
$("example").addEventListener("change", async ({ target }) => {
  if (target.value) replace(await ask("example", { name: target.value }, "problem"));
});
onFile($("open"), async (file) => {
  $("example").value = "";
  replace(await upload("problem", file));
});
$("new").addEventListener("click", () => {
  cancel("problem");
  $("example").value = "";
  replace({ answer: { form: {} } });
  $("kind").focus();
});
$("save").addEventListener("click", () => derivation.download("toml"));
$("link").addEventListener("click", () => {
  if (remember()) derivation.copy(location.href, "the link");
  else say("The problem is too long for a link. Save it as a file.");
});
$("options").addEventListener("change", ({ target }) => {
  if (["stepwise", "to", "blanks", "fragment"].includes(target.name)) remember();
  else if (target.reportValidity()) update();
});
$("skip").addEventListener("click", () => goTo($(view)));
for (const [index, tab] of tabs.entries()) {
  tab.addEventListener("click", ({ detail: clicks }) => {
    choose(tab.dataset.view);
    if (clicks) goTo($(view)); // on a phone it is below the form
    cancel("derive");
    update();
  });
  tab.addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    tabs[1 - index].focus();
    tabs[1 - index].click();
  });
}

let width = innerWidth;
addEventListener("resize", () => {
  if (width === innerWidth) return; // a phone's keyboard changes only the height
  width = innerWidth;
  clearTimeout(pause);
  pause = setTimeout(update, PAUSE);
});
addEventListener("hashchange", restore);
data.connect(changed);

const isNew = !location.hash;
restore();
if (isNew) replace(await ask("example", { name: FIRST_EXAMPLE }, "problem"), false);
