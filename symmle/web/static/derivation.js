// The derivation beside the form: its options, its steps and its exports.

import { $, element, fit, measure, say, showFault } from "./dom.js";
import { values } from "./form.js";
import { ask, cancel } from "./server.js";

const options = $("options");
const sheet = $("derivation");
const SHARED = ["style", "detail", "general", "extras", "level", "stepwise"];
let revealed = 1;
let shownProblem;

// The options that a link keeps.
export function settings() {
  const chosen = [...new FormData(options)].filter(([name]) => SHARED.includes(name));
  return chosen.filter(([name, value]) => `${name}=${value}` !== "level=95");
}

export function restore(query) {
  options.reset();
  for (const control of options.elements) {
    if (!SHARED.includes(control.name)) continue;
    const given = query.getAll(control.name);
    if (control.type === "checkbox") {
      if (query.has("style")) control.checked = given.includes(control.value);
    } else if (given.length) {
      control.value = given[0];
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
  }
}

function request({ plot = true } = {}) {
  const chosen = new FormData(options);
  return {
    form: values(),
    style: chosen.get("style"),
    detail: chosen.get("detail"),
    general: chosen.has("general"),
    extras: chosen.getAll("extras").filter((extra) => plot || extra !== "plot"),
    level: Number(`${chosen.get("level") || 95}e-2`),
  };
}

// The steps come first, since drawing the plot takes longer than finding them.
export async function derive() {
  const plots = request().extras.includes("plot") ? [false, true] : [false];
  $("derive").ariaBusy = "true";
  showFault($("derive-fault"));
  sheet.style.minHeight = `${sheet.offsetHeight}px`; // whoever watches the plot keeps their place
  let reply;
  for (const plot of plots) {
    reply = await ask("derive", { ...request({ plot }), measure: measure(sheet) });
    if (!reply.answer && !reply.fault) return reply;
    if (reply.answer) show(reply.answer);
    if (reply.fault && plot) {
      const cause = `the plot was not drawn: ${reply.fault.cause}`;
      showFault($("derive-fault"), { cause });
      reply = {};
    }
    if (reply.answer?.outcome === "unsolved" || !reply.answer) break;
  }
  $("derive").ariaBusy = null;
  await Promise.allSettled([...sheet.querySelectorAll("img")].map((image) => image.decode()));
  sheet.style.minHeight = "";
  return reply;
}

// Keeps the last derivation in sight, but says that it is not that of the form.
export function outdate(words) {
  cancel("derive");
  $("derive").ariaBusy = null;
  showFault($("derive-fault"));
  sheet.style.minHeight = "";
  sheet.classList.add("outdated");
  const earlier = sheet.hasChildNodes() ? " Below is the derivation from before the change." : "";
  $("derive-notice").textContent = words + earlier;
}

export function clear() {
  document.title = "symmle";
  sheet.replaceChildren();
  outdate("Describe a model, or start from an example. Its derivation appears here.");
  reveal();
}

function show({ title, steps }) {
  const problem = JSON.stringify(values());
  if (problem !== shownProblem) revealed = 1;
  shownProblem = problem;
  sheet.replaceChildren(
    element("h2", { className: "title", html: title }),
    ...steps.map((html) => element("section", { className: "step", tabIndex: -1, html })),
  );
  sheet.classList.remove("outdated");
  $("derive-notice").textContent = "";
  document.title = `${sheet.firstChild.textContent} · symmle`;
  fit(sheet); // while every step is still laid out
  reveal();
}

function reveal() {
  const steps = [...sheet.querySelectorAll(".step")];
  const stepwise = options.elements.stepwise.checked && steps.length > 0;
  const shown = stepwise ? Math.min(revealed, steps.length) : steps.length;
  steps.forEach((step, index) => (step.hidden = index >= shown));
  $("stepper").hidden = !stepwise;
  // Not `disabled`, which would drop the keyboard's focus.
  $("previous").ariaDisabled = shown <= 1;
  $("next").ariaDisabled = shown === steps.length;
  $("progress").textContent = `Step ${shown} of ${steps.length}`;
  sheet.ariaLive = stepwise ? "polite" : null;
}

function move(by) {
  const total = sheet.querySelectorAll(".step").length;
  revealed = Math.max(1, Math.min(total, Math.min(total, revealed) + by));
  reveal();
  $("stepper").scrollIntoView({ block: "nearest" });
}

async function exported(to, plot = true) {
  const { blanks, fragment } = options.elements;
  const choices = { to, blanks: blanks.checked, fragment: fragment.checked };
  const { answer, fault } = await ask("download", { ...request({ plot }), ...choices }, to);
  showFault($(to === "toml" ? "source-fault" : "derive-fault"), fault);
  return answer;
}

export async function download(to) {
  say("Preparing the file…");
  const file = await exported(to);
  say(file ? "Downloaded." : "");
  if (!file) return;
  const stem = values().title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 8).join("-");
  const name = file.name.replace(/^[^.]*/, stem ?? (to === "toml" ? "problem" : "derivation"));
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Safari lets a page write to the clipboard only during the click, so it is given a promise.
export async function copy(content, what) {
  const text = Promise.resolve(content).then((found) => {
    if (!found) throw new Error("nothing to copy");
    return new Blob([found], { type: "text/plain" });
  });
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
    say(`Copied ${what}.`);
  } catch {
    say("Nothing was copied.");
  }
}

options.elements.to.value = "pdf";
options.elements.to.selectedOptions[0].defaultSelected = true;
options.addEventListener("submit", (event) => event.preventDefault());
options.elements.stepwise.addEventListener("change", () => {
  revealed = 1;
  reveal();
});
$("previous").addEventListener("click", () => move(-1));
$("next").addEventListener("click", () => move(1));
$("download").addEventListener("click", () => download(options.elements.to.value));
for (const button of options.querySelectorAll("[data-copy]")) {
  const to = button.dataset.copy;
  // In Markdown the plot would be pages of Base64.
  button.addEventListener("click", () => copy(exported(to, to === "latex"), "the derivation"));
}
