// A file or a pasted table becomes the text of the data field.

import { $, onFile, say, showFault } from "./dom.js";
import { values } from "./form.js";
import { cancel, upload } from "./server.js";

const OPTIONS = ["column", "sheet", "decimal"];
// A row of headings, with rows of numbers below it.
const HEADED = /^\s*\p{L}[^\n=<>]*\n(.*\n)*?[^\p{L}\n]*\d/u;
let file; // kept, so that another column can be chosen
let waiting = false; // whether it has yet to be read
let onRead;

export function connect(handle) {
  onRead = handle;
}

// Starts afresh. `named` holds the keys about a file that an opened problem names.
export function reset(named = {}) {
  cancel("data");
  file = undefined;
  waiting = false;
  for (const name of OPTIONS) $(name).value = named[name] ?? "";
  $("sheet-options").hidden = true;
  const cause = `upload ${named.data_file} here; until then the sample is a general one`;
  showFault($("upload-fault"), named.data_file && { cause });
}

async function read() {
  waiting = true;
  showFault($("upload-fault"));
  say(`Reading ${file.name}…`);
  const options = Object.fromEntries(OPTIONS.map((name) => [name, $(name).value]));
  const form = { ...values(), data: "" };
  const { answer, fault } = await upload("data", file, { form, ...options });
  if (answer === undefined && !fault) return;
  $("sheet-options").hidden = false;
  showFault($("upload-fault"), fault);
  if (fault) return say("");
  waiting = false;
  $("data").value = answer;
  $("observed").value = "data";
  say(`Read ${file.name}.`);
  onRead();
}

// A file that could not be read may fit the model as it now stands.
export function retry() {
  if (waiting) read();
}

function take(chosen) {
  if (file) reset();
  file = chosen;
  read();
}

onFile($("data-file"), take);
$("sheet-options").addEventListener("change", read);
$("data").addEventListener("input", ({ inputType, target }) => {
  reset();
  const pasted = inputType === "insertFromPaste" && $("observed").value === "data";
  if (pasted && HEADED.test(target.value)) take(new File([target.value], "the pasted table"));
});
