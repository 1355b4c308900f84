// `scriptgraph review`: each change goes to the server, which writes it and sends the task back as it then is.
const POLL_MILLISECONDS = 1500;
const MESSAGE_MILLISECONDS = 9000;
let latest = {}; // the server's last answer
let queue = Promise.resolve(); // requests go one at a time, in the order in which they were made
let clearing = null;

// A message that `lasts` stays until the next one, or until it is clicked.
function tell(text, { isFault = false, lasts = isFault } = {}) {
  Object.assign(byId("told"), { textContent: text, className: isFault ? "fault" : "" });
  clearTimeout(clearing);
  if (!lasts) clearing = setTimeout(() => tell("", { lasts: true }), MESSAGE_MILLISECONDS);
}

const tellFault = (error) => tell(error.message, { isFault: true });

async function ask(path, query, body) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, body && { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start `scriptgraph review` again; earlier changes are saved.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// Draws the task anew, and keeps what the user has typed, opened, focused and scrolled to.
function redraw(entry, details) {
  const named = (name) => document.getElementsByName(name)[0];
  const typed = [...document.querySelectorAll("#task [data-is-changed]")];
  const opened = [...document.querySelectorAll("#task details[open][id]")];
  const scrolled = [document.scrollingElement, frame, byId("evidence")].map((box) => [box, box.scrollLeft, box.scrollTop]);
  const focused = document.activeElement;
  showTask(entry, details, new URLSearchParams(location.hash.split("?")[1]));
  for (const { name, value } of typed) {
    if (!named(name)) continue;
    named(name).value = value;
    named(name).dataset.isChanged = "";
  }
  for (const { id } of opened) byId(id)?.setAttribute("open", "");
  for (const [box, left, top] of scrolled) box.scrollTo(left, top);
  if (!focused.name) return;
  const successor = named(focused.name) ?? byId("evidence").querySelector("h2");
  successor?.focus({ preventScroll: true });
  if (successor?.type === "text") successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

// `words` makes the message from the task's details before and after. A `form` is emptied once its change is saved.
function send(path, body, words, form) {
  const { task } = shown.task;
  const request = async () => {
    if (body) tell("Saving…", { lasts: true });
    const answer = await ask(path, { task }, body);
    const details = await unpack(answer.entry.details);
    if (shown?.task.task !== task) return tell("");
    const message = words(shown.details, details);
    for (const control of form?.elements ?? []) delete control.dataset.isChanged;
    latest = answer;
    redraw(answer.entry, details);
    tell(message, { lasts: body?.kind === "add" });
    return true;
  };
  queue = queue.then(request).catch(tellFault);
  return queue;
}

const changeTask = (kind, fields, form) =>
  send("change", { task: shown.task.task, kind, ...fields }, (before, after) => `Saved. ${whatChanged(before, after, fields)}`, form);

async function followTheFile() {
  const stamp = await ask("stamp", {});
  if (stamp === latest.stamp) return;
  latest.stamp = stamp;
  if (shown) send("task", null, (before, after) => `The files have changed. ${whatChanged(before, after)}`);
  else if (editor.fault) follow();
}

document.body.append(make("p", { id: "told", role: "status", onclick: () => tell("") }));
document.addEventListener("input", ({ target }) => target.name && (target.dataset.isChanged = ""));
(async () => {
  for (;;) {
    await new Promise((done) => setTimeout(done, POLL_MILLISECONDS));
    if (!document.hidden) await (queue = queue.then(followTheFile).catch(tellFault));
  }
})();
