// The problem's fields: their text, their readings and their faults.

import { $, element, fit, showFault } from "./dom.js";

const form = $("problem");
const named = [...form.elements].filter((control) => control.name);
const rows = $("table").tBodies[0];
const EXAMPLE_ROWS = [["0", "1 - theta"], ["1", "theta"]];

const cells = (row) => [...row.querySelectorAll("input")];
const texts = (row) => cells(row).map((cell) => cell.value);

export function values() {
  const table = [...rows.rows].map(texts).filter((pair) => pair.join("").trim());
  return { ...Object.fromEntries(named.map(({ name, value }) => [name, value])), table };
}

export function isBlank() {
  const { kind, observed, table, ...rest } = values();
  return !table.length && !Object.values(rest).join("").trim();
}

export function fill(given) {
  for (const control of named) {
    control.value = given[control.name] ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  rows.replaceChildren();
  for (const pair of given.table ?? []) addRow(pair);
  for (const part of form.querySelectorAll("details")) {
    part.open = [...part.querySelectorAll("textarea")].some((control) => control.value);
  }
  show({});
  arrange();
}

function addRow(pair = []) {
  const number = rows.rows.length;
  rows.append($("table-row").content.cloneNode(true));
  cells(rows.rows[number]).forEach((cell, column) => {
    cell.value = pair[column] ?? "";
    cell.placeholder = EXAMPLE_ROWS[number]?.[column] ?? "";
    cell.ariaLabel = `${cell.dataset.column} ${number + 1}`;
  });
}

// Shows the fields that this kind of model uses. The others keep their text.
export function arrange() {
  const kind = $("kind").value;
  for (const part of form.querySelectorAll("[data-kinds]")) {
    part.hidden = !part.dataset.kinds.split(" ").includes(kind);
  }
  // For several samples the TOML is the model, and stands in its place.
  const home = $(kind === "more" ? "samples" : "others");
  if (!home.contains($("more"))) home.append($("more").parentElement);
  $("others").hidden = kind === "more";
  while (rows.rows.length < 2 || texts(rows.lastElementChild).join("")) addRow();
  const example = (choice) => $(choice).selectedOptions[0].dataset.example ?? "";
  const columns = $("covariates").value.trim() && $("observed").value === "data";
  $("formula").placeholder = example("kind");
  $("data").placeholder = columns ? "x = 3, 5, 2\nt = 1, 2.5, 1" : example("observed");
  $("parameters").placeholder = kind === "model" ? "taken from the family" : "theta > 0";
}

export function show({ readings = {}, fault }) {
  for (const field of form.querySelectorAll("[data-field]")) {
    const shown = readings[field.dataset.field] ?? [];
    const place = $(`${field.dataset.field}-reading`);
    place.replaceChildren(...shown.map((html) => element("div", { html })));
    fit(place);
  }
  mark(fault);
}

const controlAt = ({ field, row }) => {
  if (field !== "table") return $(field);
  const found = [...rows.rows].findLast((each) => texts(each)[0].trim() === row);
  return found ? cells(found)[row ? 1 : 0] : cells(rows.rows[0])[0];
};

// Puts a fault under its field, and takes away any other.
export function mark(fault) {
  for (const place of form.querySelectorAll("[data-field] > .reading + .fault, #problem-fault")) {
    showFault(place);
  }
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  if (!fault) return;
  if (!fault.field || $(fault.field).closest("[hidden]")) return showFault($("problem-fault"), fault);
  showFault($(`${fault.field}-fault`), fault);
  controlAt(fault).ariaInvalid = "true";
  $(fault.field).closest("details")?.setAttribute("open", "");
}

export function focusFault() {
  const control = form.querySelector("[aria-invalid]");
  if (control) control.focus();
  else $("problem-fault").scrollIntoView({ block: "nearest" });
}

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || "line" in event.target.dataset) {
    event.preventDefault();
    form.requestSubmit();
  }
});
