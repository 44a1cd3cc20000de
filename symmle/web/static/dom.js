// Small helpers over the document. Only `html` is ever parsed, and the server has escaped it.

export const $ = (id) => document.getElementById(id);

export function element(tag, { html, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  if (html) node.innerHTML = html;
  node.append(...children);
  return node;
}

// The width of a node in its own ems, for which the server breaks long formulas.
export function measure(node) {
  const ems = node.parentElement.clientWidth / parseFloat(getComputedStyle(node).fontSize);
  return Math.max(10, Math.floor(ems));
}

// A formula that is still too wide shrinks a little, and then scrolls, by keyboard too.
export function fit(root) {
  for (const box of root.querySelectorAll(".display, .table, p")) {
    if (box.scrollWidth <= box.clientWidth) continue;
    const share = box.clientWidth / box.scrollWidth;
    if (box.matches("p")) box.style.overflow = "auto hidden";
    else box.style.fontSize = `${Math.max(0.75, share - 0.02)}em`;
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
}

// A message names a key of the problem file as `key`. Here that key has a field with a label.
const withLabels = (cause) =>
  cause.replace(/`(\w+)`/g, (quoted, key) => {
    const label = $(key)?.labels?.[0]?.firstChild.textContent.trim();
    return label ? `“${label}”` : quoted;
  });

export function showFault(place, fault) {
  place.replaceChildren();
  if (!fault) return;
  place.append(element("p", {}, element("strong", {}, "Error: "), withLabels(fault.cause)));
  if (!fault.marked) return;
  const [before, at, after] = fault.marked;
  place.append(element("code", {}, before, element("mark", {}, at || " "), after));
}

let fading;

export function say(words) {
  $("status").textContent = words;
  clearTimeout(fading);
  fading = setTimeout(() => ($("status").textContent = ""), 4000);
}

// Moves the focus, and scrolls only if the start of the node is out of sight.
export function goTo(node) {
  node.focus({ preventScroll: true });
  const { top } = node.getBoundingClientRect();
  if (top < 0 || top > 0.7 * innerHeight) node.scrollIntoView();
}

// The same file may be chosen twice in a row.
export function onFile(input, handle) {
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = "";
    if (file) handle(file);
  });
}
