// The Review box, and what `scriptgraph review` adds to the rest of the page.
const CANNOT_BE_INCLUDED = ["no speech", "no step heard", "no label matched", "excluded in overrides.yaml", "the task has no steps"];
const skipped = new Set();

const nameOfQuestion = ({ video_id, quote }) => JSON.stringify([shown.task.task, video_id, quote.step]);
const answer = (kind, video, { step, start, end }, form) => changeTask(kind, { video, step: shown.details.graph.steps[step].key, at: start, until: end }, form);

function questionCard() {
  const question = latest.questions.find((one) => !skipped.has(nameOfQuestion(one)));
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
    make("blockquote", {}, video.timed ? linkTo(video, quote.start, clock(quote.start)) : "", " ", ...markedQuote(quote)),
    make("p", { className: "quiet" }, `${titleOf(video)}. It ${is_heard ? "counts" : "does not count"} now. The answers that would change the plan most come first.`),
    action("y", "Yes (y)", () => answer("confirm", video_id, quote)),
    action("n", "No (n)", () => answer("reject", video_id, quote)),
    action("s", "Skip (s)", skip),
  ];
}

// The server answers before it has searched the videos for the step, and is then asked again.
async function addStep(text, place, form) {
  const body = { task: shown.task.task, kind: "add", text, after: place ? placeAfter(place) : null };
  const isSaved = await send("change", body, () => `Saved. “${text}” is in the plan. The videos are being searched for it…`, form);
  if (isSaved) send("task", null, (before, after) => `The videos have been searched for “${text}”. ${whatChanged(before, after)}`);
}

function stepAdder() {
  const text = textField("new-step");
  const place = choices("after", [["", "wherever the videos have it"], ...placeChoices(stepsOfPlan(shown.details))]);
  return form((sent) => addStep(text.value, place.value, sent), "Add", labelled("New step", text), labelled("Place", place));
}

function stepsApart() {
  const { graph, offered } = shown.details;
  const item = (step, button, ...about) =>
    make("li", {}, make("b", {}, step.text), " ", ...about, " ", action(`restore-${step.key}`, button, () => changeTask("restore", { step: step.key })));
  const found = offered.map((id) => graph.steps[id]).map((step) => {
    const quote = step.quote ? markedQuote({ text: step.quote.text, step: step.id }) : [];
    return item(step, "Add to the plan", quiet(`${counted(step.videos, "video")} `), ...quote);
  });
  const isWorthShowing = (step) => (step.discovered ? /^(dropped in|merged into)/.test(step.dropped) : step.dropped);
  const lost = graph.steps.filter(isWorthShowing).map((step) => item(step, "Put it back", quiet(step.dropped)));
  return [
    found.length ? folded("offered", `${counted(found.length, "step")} found in the videos, and not in the plan`, make("ul", {}, ...found)) : "",
    lost.length ? folded("left-out", `${counted(lost.length, "step")} left out`, make("ul", {}, ...lost)) : "",
  ];
}

editor = {
  fault: "",
  forStep: (step) => [stepControls(step)],

  async open(task) {
    try {
      latest = await ask("task", { task: task.task });
      editor.fault = "";
      return latest.entry;
    } catch (error) {
      editor.fault = error.message;
    }
  },

  showReview() {
    const undo = action("u", "Undo (u)", () => send("undo", {}, (before, after) => `Undone. ${whatChanged(before, after)}`));
    undo.disabled = !latest.canUndo;
    const remarks = latest.remarks.map((remark) => make("p", { className: "caveat" }, remark));
    const afterwards = latest.inWorkspace ? "Afterwards, `dvc repro` writes the graphs." : "The folder's graph, checklist and page follow each change.";
    const hint = make("p", { className: "quiet" }, `Choose a step below to reword, move, merge or drop it, or a title under Videos to leave that video out. ${afterwards}`);
    const tools = shown.details.graph ? [...questionCard(), hint, stepAdder(), ...stepsApart()] : [];
    byId("review").replaceChildren(make("div", { className: "bar" }, make("h2", {}, "Review"), undo), ...remarks, ...tools);
  },

  forQuote: (video, mention) => [
    make("br", {}),
    mention.heard && sureness(mention) < 1 ? action(`right-${video.video_id}`, "Right", () => answer("confirm", video.video_id, mention)) : "",
    action(`wrong-${video.video_id}`, "Wrong", () => answer("reject", video.video_id, mention)),
  ],

  forVideo(video) {
    if (CANNOT_BE_INCLUDED.includes(video.dropped)) return [];
    const [kind, text] = video.dropped ? ["include", "Include this video"] : ["ignore", "Exclude this video"];
    return [action("video", text, () => changeTask(kind, { video: video.video_id }))];
  },
};

// It is neither scrolled away, nor under the evidence.
function isInSight(element) {
  const { x, y, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + 5, y + height / 2));
}

document.addEventListener("keydown", (event) => {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, select")) return;
  const quote = byId("review").querySelector("blockquote");
  if (event.key === "u" || (/^[yns]$/.test(event.key) && quote && isInSight(quote))) document.getElementsByName(event.key)[0].click();
});
