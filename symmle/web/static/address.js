// The problem in the address. It goes after the #, which a browser never sends to the server.

const MAX_LENGTH = 500_000; // browsers refuse an address a few times as long

// Returns false if the problem is too long, and the address is left without it.
export function write(fields, settings, { newEntry = false } = {}) {
  const { table, ...texts } = fields;
  const query = new URLSearchParams(Object.entries(texts).filter(([, text]) => text));
  for (const [value, probability] of table) {
    query.append("value", value);
    query.append("probability", probability);
  }
  for (const [name, value] of settings) query.append(name, value);
  const hash = `#${query}`;
  const fits = hash.length <= MAX_LENGTH;
  if (hash !== location.hash) {
    history[newEntry ? "pushState" : "replaceState"](null, "", fits ? hash : "#");
  }
  return fits;
}

export function read() {
  const query = new URLSearchParams(location.hash.slice(1));
  const probabilities = query.getAll("probability");
  const table = query.getAll("value").map((value, row) => [value, probabilities[row] ?? ""]);
  return { fields: { ...Object.fromEntries(query), table }, query };
}
