// `scriptgraph review`: each change goes to the server, which writes it and sends the task back as it then is.
const POLL = 1500; // milliseconds between looks at overrides.yaml
const STATUSES = { unset: "As the videos say", required: "Required", optional: "Optional" };
const skipped = new Set();
let [latest, busy] = [{}, false];

const stepsOfPlan = () => leavesOf(shown.details.plan).map((id) => shown.details.graph.steps[id]);
const nameOfQuestion = ({ video_id, quote }) => JSON.stringify([shown.task.task, video_id, quote.step]);
const nextQuestion = () => latest.questions.find((question) => !skipped.has(nameOfQuestion(question)));

// A control has a name, by which it gets the focus back once the page is drawn again.
const action = (name, text, onclick) => make("button", { className: "more", type: "button", name, onclick }, text);
const labelled = (text, control) => make("label", {}, text, " ", control);
const choices = (name, pairs, value = "") =>
  make("select", { name }, ...pairs.map(([key, text]) => make("option", { value: key, selected: key === value }, text)));
const form = (submit, text, ...controls) =>
  make("form", { onsubmit: (event) => (event.preventDefault(), submit()) }, ...controls, make("button", { className: "more", name: text }, text));

function tell(text, isFault = false) {
  Object.assign(byId("told"), { textContent: text, className: isFault ? "fault" : "" });
}

async function ask(path, query, body) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, body && { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start `scriptgraph review` again; earlier changes are saved.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function send(path, body, done) {
  if (busy) return body && tell("Still working on the last change. Do that again in a moment.", true);
  const { task } = shown.task;
  busy = true;
  if (body) tell("Saving…");
  try {
    const answer = await ask(path, { task, view: shown.view }, body);
    const details = await unpack(answer.entry.details);
    if (shown?.task.task !== task) return;
    const [focused, scrolled] = [document.activeElement.name, [frame, byId("evidence")].map((box) => [box, box.scrollTop])];
    latest = answer;
    showTask(answer.entry, details, new URLSearchParams(location.hash.split("?")[1]));
    for (const [box, top] of scrolled) box.scrollTop = top;
    if (focused) (document.getElementsByName(focused)[0] ?? byId("evidence").querySelector("h2"))?.focus({ preventScroll: true });
    tell(done);
  } catch (error) {
    tell(error.message, true);
  } finally {
    busy = false;
  }
}

const change = (kind, fields) => send("change", { task: shown.task.task, kind, ...fields }, "Saved in overrides.yaml.");
const answer = (kind, video, { step, start, end }) => change(kind, { video, step: shown.details.graph.steps[step].key, at: start, until: end });

function questionCard() {
  const question = nextQuestion();
  if (!question) return [quiet("There is no quote left to ask about.")];
  const { video_id, quote, is_heard } = question;
  const video = shown.details.videos.find((one) => one.video_id === video_id);
  const skip = () => {
    skipped.add(nameOfQuestion(question));
    editor.showReview();
    document.getElementsByName("s")[0]?.focus();
  };
  return [
    make("p", { id: "question" }, "Do these words say ", make("b", {}, nameOf(shown.details.graph, quote.step)), "?"),
    make("blockquote", {}, video.timed ? linkTo(video, quote.start, clock(quote.start)) : "", ` “${quote.text}” `),
    make("p", { className: "quiet" }, `${titleOf(video)}. It ${is_heard ? "counts" : "does not count"} now. The answers that would change the plan most come first.`),
    action("y", "Yes (y)", () => answer("confirm", video_id, quote)),
    action("n", "No (n)", () => answer("reject", video_id, quote)),
    action("s", "Skip (s)", skip),
  ];
}

function stepAdder() {
  const text = make("input", { type: "text", name: "new-step", required: true });
  const after = choices("after", [["", "wherever the videos have it"], ...stepsOfPlan().map((step) => [step.key, `after “${step.text}”`])]);
  return form(() => change("add", { text: text.value, other: after.value }), "Add", labelled("New step", text), labelled("Place", after));
}

function leftOut() {
  const items = shown.details.graph.steps.filter((step) => step.dropped).map((step) =>
    make("li", {}, step.text, " ", quiet(step.dropped), " ", action(`restore-${step.key}`, "Put it back", () => change("restore", { step: step.key }))),
  );
  return items.length ? make("details", {}, make("summary", {}, `${counted(items.length, "step")} left out`), make("ul", {}, ...items)) : "";
}

function momentAdder(step) {
  const usable = shown.details.videos.filter((video) => !video.labelled && ["", "no step heard"].includes(video.dropped));
  const lacking = usable.filter((video) => !video.mentions.some((one) => one.heard && one.step === step.id));
  const video = choices("missed-video", [["", "Choose a video"], ...lacking.map((one) => [one.video_id, titleOf(one)])]);
  const [filter, lines] = [make("input", { type: "text" }), make("div", { className: "transcript" })];
  video.onchange = async () => {
    const id = video.value;
    const passages = await ask("transcript", { video: id }).catch((error) => (tell(error.message, true), []));
    const line = (one) => make("button", { onclick: () => answer("confirm", id, { ...one, step: step.id }) }, one.text);
    if (id === video.value) lines.replaceChildren(...passages.map(line));
    filter.oninput();
  };
  filter.oninput = () => [...lines.children].forEach((line) => (line.hidden = !plain(line.textContent).includes(plain(filter.value))));
  return make("details", {}, make("summary", {}, "Add a missed moment"), labelled("Video", video), labelled("Find", filter), lines);
}

editor = {
  fault: "",
  refresh: () => send("task", null, ""),

  async open(task, view) {
    try {
      latest = await ask("task", { task: task.task, view: view ?? "" });
      return latest.entry;
    } catch (error) {
      editor.fault = error.message;
    }
  },

  showReview() {
    const undo = Object.assign(action("u", "Undo (u)", () => send("undo", {}, "Undone.")), { disabled: !latest.canUndo });
    const heading = make("div", { className: "bar" }, make("h2", {}, "Review"), undo);
    const hint = make("p", { className: "quiet" }, "Choose a step below to reword, move, merge or drop it. Choose a title under Videos to leave that video out.");
    byId("review").replaceChildren(heading, ...(shown.details.graph ? [...questionCard(), hint, stepAdder(), leftOut()] : []));
  },

  forQuote: (video, mention) => [
    make("br", {}),
    mention.heard && sureness(mention) < 1 ? action(`right-${video.video_id}`, "Right", () => answer("confirm", video.video_id, mention)) : "",
    action(`wrong-${video.video_id}`, "Wrong", () => answer("reject", video.video_id, mention)),
  ],

  forVideo(video) {
    if (["no speech", "no step heard", "no label matched", "excluded in overrides.yaml", "the task has no steps"].includes(video.dropped)) return [];
    const [kind, text] = video.dropped ? ["include", "Include this video"] : ["ignore", "Exclude this video"];
    return [action("video", text, () => change(kind, { video: video.video_id }))];
  },

  forStep(step) {
    if (step.dropped) return [action("drop", "Put it back", () => change("restore", { step: step.key }))];
    const [steps, own] = [stepsOfPlan(), { step: step.key }];
    const [earlier, later] = [-1, 1].map((offset) => steps[steps.indexOf(step) + offset]);
    const text = make("input", { type: "text", name: "words", value: step.text, required: true });
    const status = choices("status", Object.entries(STATUSES), step.status_by === "overrides" ? step.status : "unset");
    const into = choices("into", steps.filter((one) => one !== step).map((one) => [one.key, one.text]));
    const controls = [
      form(() => change("reword", { ...own, text: text.value }), "Reword", labelled("Words", text)),
      form(() => change(status.value, own), "Set", labelled("Status", status)),
      steps.length > 1 ? form(() => change("merge", { ...own, other: into.value }), "Merge", labelled("The same as", into)) : "",
      earlier ? action("earlier", "Earlier", () => change("before", { ...own, other: earlier.key })) : "",
      later ? action("later", "Later", () => change("before", { step: later.key, other: step.key })) : "",
      action("drop", "Drop", () => change("drop", own)),
      momentAdder(step),
    ];
    return [make("div", { className: "editing" }, ...controls)];
  },
};

document.body.append(make("p", { id: "told", role: "status" }));
document.addEventListener("keydown", (event) => {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, select")) return;
  if (/^[ynsu]$/.test(event.key)) document.getElementsByName(event.key)[0]?.click();
});
// While somebody types in the page, drawing it again would take their words away.
setInterval(async () => {
  if (busy || !shown || document.hidden || document.activeElement.matches("input[type=text]")) return;
  const stamp = await ask("stamp", {}).catch((error) => tell(error.message, true));
  if (!stamp || stamp === latest.stamp || busy || !shown) return;
  latest.stamp = stamp;
  send("task", null, "The workspace has changed, and this is how it is now.");
}, POLL);
