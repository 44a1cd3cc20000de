// Requests. Each resolves to { answer } or { fault }, or to {} if a newer one has replaced it.

const running = new Map();

export function cancel(channel) {
  running.get(channel)?.abort();
}

export async function ask(route, body, channel = route) {
  cancel(channel);
  const controller = new AbortController();
  running.set(channel, controller);
  try {
    const response = await fetch(route, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: controller.signal,
    });
    const attached = response.headers.get("Content-Disposition");
    if (attached) return { answer: new File([await response.blob()], attached.split("=")[1]) };
    if (response.status === 413) return { fault: { cause: "this is too much text for the page" } };
    return { [response.ok ? "answer" : "fault"]: await response.json() };
  } catch {
    if (controller.signal.aborted) return {};
    return { fault: { cause: "the server does not answer; is symmle serve still running?" } };
  }
}

export async function upload(what, file, more = {}) {
  const limit = Number(document.body.dataset.maxUpload);
  if (file.size > limit) {
    const cause = `${file.name} is larger than ${limit / 2 ** 20} MiB; the command line takes more`;
    return { fault: { cause } };
  }
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(new Blob([file]));
  });
  if (reader.error) return { fault: { cause: `${file.name} cannot be read; choose it again` } };
  const content = reader.result.split(",")[1] ?? "";
  return ask("upload", { what, name: file.name, content, ...more }, what);
}
