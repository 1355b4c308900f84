// The controls of a chosen step. A control has a name, by which it keeps its focus and its words when it is drawn again.
const STATUSES = { unset: "As the videos say", required: "Required", optional: "Optional" };
const MOST_LINES = 40;
const transcripts = new Map(); // by task

const action = (name, text, onclick) => make("button", { className: "more", type: "button", name, onclick }, text);
const labelled = (text, control) => make("label", {}, text, " ", control);
const textField = (name, properties) => make("input", { type: "text", name, required: true, ...properties });
const timeField = (name, value = "") => textField(name, { value, placeholder: "1:05", pattern: "(\\d+:){0,2}\\d+(\\.\\d+)?" });
const secondsOf = (time) => time.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
const choices = (name, pairs, value = "") =>
  make("select", { name }, ...pairs.map(([key, text]) => make("option", { value: key, selected: key === value }, text)));
const folded = (id, heading, ...parts) => make("details", { id }, make("summary", {}, heading), ...parts);
const videoChoices = (videos) => videos.map((video) => [video.video_id, titleOf(video)]);

// `submit` is given the form.
function form(submit, text, ...controls) {
  const element = make("form", {}, ...controls, make("button", { className: "more", name: text }, text));
  element.onsubmit = (event) => {
    event.preventDefault();
    submit(element);
  };
  return element;
}

// The server takes a place as the steps that it is straight after. In a group of any order, those can be several.
function placeAfter(key, moving) {
  const { graph } = shown.details;
  const steps = stepsOfPlan(shown.details).filter((step) => step !== moving);
  const earlier = steps.slice(0, steps.findIndex((step) => step.key === key) + 1).map((step) => step.id);
  const lastOf = (part) => {
    if (typeof part === "number") return earlier.includes(part) ? [graph.steps[part].key] : [];
    const ownOption = part.kind === "one_of" && part.parts.find((one) => [moving?.id, earlier.at(-1)].every((id) => leavesOf(one).includes(id)));
    const ends = (ownOption ? [ownOption] : part.parts).map(lastOf).filter((keys) => keys.length);
    return (part.kind === "sequence" ? ends.slice(-1) : ends).flat();
  };
  return lastOf(graph.plan);
}

const placeChoices = (steps) => [["start", "at the start"], ...steps.map((step) => [step.key, `after “${step.text}”`])];

function reword(step, text, ownForm) {
  const twin = stepsOfPlan(shown.details).find((other) => other !== step && slugOf(text) && slugOf(other.text) === slugOf(text));
  if (!twin) changeTask("reword", { step: step.key, text }, ownForm);
  else if (confirm(`Another step reads “${twin.text}”. Merge “${step.text}” into it?`)) changeTask("merge", { step: step.key, other: twin.key }, ownForm);
}

function pictureChooser(step) {
  const videos = shown.details.videos.filter((video) => video.source && isLocal(video.source));
  if (!videos.length) return "";
  const video = choices("picture-video", videoChoices(videos), step.still?.video);
  const time = timeField("picture-time", step.still?.second ?? 0);
  const player = make("video", { controls: true, preload: "metadata", className: "frames" });
  player.onseeked = player.onpause = () => (time.value = player.currentTime.toFixed(2));
  time.onchange = () => time.validity.valid && (player.currentTime = secondsOf(time.value));
  const use = (own) => changeTask("picture", { step: step.key, video: video.value, at: secondsOf(time.value) }, own);
  const chooser = folded(
    "picture-chooser",
    "Choose the picture",
    player,
    form(use, "Use this frame", labelled("Recording", video), labelled("Time", time)),
    action("no-picture", "No picture", () => changeTask("picture", { step: step.key })),
    action("usual-picture", "Automatic", () => changeTask("usual_picture", { step: step.key })),
  );
  chooser.ontoggle = video.onchange = () => {
    const { source } = videos.find((one) => one.video_id === video.value);
    if (chooser.open) player.src = playable(addressOf(source, secondsOf(time.value)));
  };
  return chooser;
}

// The lines that have most of the words that are looked for, among the videos that do not show the step yet.
async function linesFor(step, videos, query) {
  const { task } = shown.task;
  if (!transcripts.has(task)) transcripts.set(task, await ask("transcripts", { task }));
  const wanted = searchTerms(query);
  const lines = videos.flatMap((video) => (transcripts.get(task)[video.video_id] ?? []).filter((cue) => cue.text).map((cue) => ({ video, cue })));
  for (const line of lines) line.matches = wanted.filter((term) => plain(line.cue.text).includes(term)).length;
  const found = wanted.length ? lines.filter((line) => line.matches).sort((a, b) => b.matches - a.matches) : lines;
  return found.slice(0, videos.length > 1 ? MOST_LINES : undefined).map(({ video, cue }) => {
    const where = [videos.length > 1 && titleOf(video), video.timed && clock(cue.start)].filter(Boolean).join(", ");
    return make("button", { onclick: () => answer("confirm", video.video_id, { ...cue, step: step.id }) }, quiet(where), " ", cue.text);
  });
}

function momentAdder(step) {
  const usable = shown.details.videos.filter((video) => ["", "no step heard", "no speech"].includes(video.dropped));
  const lacking = usable.filter((video) => !video.mentions.some((one) => one.heard && one.step === step.id));
  if (!lacking.length) return "";
  const video = choices("missed-video", [["", "All that lack the step"], ...videoChoices(lacking)]);
  const query = textField("missed-words", { value: step.text, required: false });
  const time = timeField("missed-time");
  const byTime = form((own) => answer("confirm", video.value, { step: step.id, start: secondsOf(time.value) }, own), "Mark", labelled("Or at the time", time));
  const lines = make("div", { className: "transcript" });
  const adder = folded("moment-adder", "Add a missed moment", labelled("Video", video), labelled("Find", query), lines, byTime);
  adder.ontoggle = video.onchange = query.oninput = async () => {
    if (!adder.open) return;
    byTime.hidden = !video.value;
    const videos = lacking.filter((one) => [one.video_id, ""].includes(video.value));
    const found = (await linesFor(step, videos, query.value).catch(tellFault)) ?? [];
    lines.replaceChildren(...(found.length ? found : [quiet("No captions have these words. Choose a video to give the moment by its time.")]));
  };
  return adder;
}

function stepControls(step) {
  const own = { step: step.key };
  if (step.dropped) return action("drop", "Put it in the plan", () => changeTask("restore", own));
  const steps = stepsOfPlan(shown.details);
  const others = steps.filter((one) => one !== step);
  const neighbour = steps[steps.indexOf(step) - 1];
  const otherChoices = (name) => choices(name, others.map((one) => [one.key, one.text]), neighbour?.key);
  const words = textField("words", { value: step.text });
  const status = choices("status", Object.entries(STATUSES), step.status_by === "overrides" ? step.status : "unset");
  const place = choices("place", placeChoices(others), neighbour?.key);
  const partner = otherChoices("partner");
  const twin = otherChoices("into");
  const amongOthers = [
    form((sent) => changeTask("move", { ...own, after: placeAfter(place.value, step) }, sent), "Move", labelled("Place", place)),
    form((sent) => changeTask("any_order", { ...own, other: partner.value }, sent), "Free", labelled("In any order with", partner)),
    form((sent) => changeTask("merge", { ...own, other: twin.value }, sent), "Merge", labelled("The same as", twin)),
  ];
  return make(
    "div",
    { className: "editing" },
    form((sent) => reword(step, words.value, sent), "Reword", labelled("Words", words)),
    form((sent) => changeTask(status.value, own, sent), "Set", labelled("Status", status)),
    ...(others.length ? amongOthers : []),
    action("drop", "Drop", () => changeTask("drop", own)),
    pictureChooser(step),
    momentAdder(step),
  );
}
