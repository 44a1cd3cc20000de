// "Check my work": the solution, and the verdict on each of its lines.

import { $, element, fit, goTo, measure, onFile, showFault } from "./dom.js";
import { focusFault, mark, values } from "./form.js";
import { ask, cancel, upload } from "./server.js";

const work = $("work");
const sheet = $("feedback");
const solution = $("solution");
// The words beside each sign say the same, so it is hidden from a screen reader.
const SIGNS = { correct: "✓", wrong: "✗", follows: "↳", given: "·", unread: "?", incomplete: "…" };

const sign = (verdict) => element("span", { className: "sign", ariaHidden: true }, SIGNS[verdict]);

export async function check() {
  if (!solution.value.trim()) {
    showFault($("check-fault"), { cause: "type, paste or upload a solution first" });
    return solution.focus();
  }
  $("check").ariaBusy = "true";
  const { answer, fault } = await ask("check", {
    form: values(),
    solution: solution.value,
    suffix: work.elements.suffix.value,
    hints: work.elements.hints.checked,
    measure: Math.max(10, measure(sheet) - 2),
  });
  if (!answer && !fault) return;
  $("check").ariaBusy = null;
  showFault($("check-fault"), fault);
  if (answer) return show(answer);
  if (fault.field) {
    showFault($("check-fault"), { cause: `the problem needs mending first: ${fault.cause}` });
    mark(fault);
    focusFault();
  }
}

function show({ verdict, summary, lines, marks }) {
  const judged = (tag, kind, ...content) =>
    element(tag, { className: `judged ${kind}` }, sign(kind), element("div", {}, ...content));
  const items = lines.map((line) => {
    const item = judged("li", line.verdict, element("div", { html: line.html }));
    if (line.verdict !== "wrong" && line.verdict !== "unread") return item;
    const button = element("button", { type: "button", className: "link" });
    button.append(`Go to line ${line.number}`);
    button.addEventListener("click", () => select(line.number));
    item.lastChild.append(button);
    return item;
  });
  sheet.replaceChildren(
    judged("div", verdict, element("div", { html: summary })),
    element("ol", { ariaLabel: "Line by line" }, ...items),
    element("div", { html: marks }),
  );
  sheet.classList.remove("outdated");
  $("check-notice").textContent = "";
  fit(sheet);
  goTo(sheet);
}

function select(number) {
  const lines = solution.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  // A browser scrolls to the caret when it gives the focus.
  solution.setSelectionRange(start, start);
  solution.focus();
  solution.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

export function outdate() {
  cancel("check");
  $("check").ariaBusy = null;
  showFault($("check-fault"));
  if (!sheet.hasChildNodes()) return;
  sheet.classList.add("outdated");
  $("check-notice").textContent = "This feedback is from before the change. Check again.";
}

// A solution stays out of the address, which may be shared, but survives a reload.
function keep() {
  try {
    sessionStorage.setItem("work", JSON.stringify([solution.value, work.elements.suffix.value]));
  } catch {
    // The storage is full or forbidden; the text is still on the page.
  }
}

try {
  [solution.value, work.elements.suffix.value] = JSON.parse(sessionStorage.getItem("work"));
} catch {
  // Nothing was kept.
}

work.addEventListener("input", () => {
  outdate();
  keep();
});
work.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
solution.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) work.requestSubmit();
});
onFile($("solution-file"), async (file) => {
  const { answer, fault } = await upload("solution", file);
  showFault($("check-fault"), fault);
  if (answer === undefined) return;
  const { suffix } = work.elements;
  solution.value = answer;
  suffix.value = file.name.toLowerCase().match(/\.\w+$/)?.[0];
  if (suffix.selectedIndex < 0) suffix.selectedIndex = 0;
  outdate();
  keep();
  check();
});
