// What is shown, kept in the link: #Task?view=moves&threshold=0.25&choice=step-3
const LEGENDS = { plan: PLAN_LEGEND, moves: MOVES_LEGEND, videos: STRIPS_LEGEND };
let shown = null; // the open task's entry and details, with its view, threshold and choice
let chooser = null; // where the focus goes back to when the evidence closes

const unpack = (details) => new Response(new Blob([bytesOf(details)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a lone % is just itself
  }
}

const currentCut = () => shown.details.cuts[byId("threshold").value];

function remember() {
  const query = new URLSearchParams();
  if (shown.view !== "plan") query.set("view", shown.view);
  if (currentCut().threshold !== openingThreshold(shown.details)) query.set("threshold", currentCut().threshold);
  if (shown.choice) query.set("choice", shown.choice);
  history.replaceState(null, "", hashOf(shown.task) + (query.size ? `?${query}` : ""));
}

const legendOf = ({ view, details }) => [...(view === "moves" ? leftOutOfMoves(details, currentCut()) : []), ...LEGENDS[view]];

function showChoice(chosenVideo) {
  if (!showEvidence(shown.details, shown.view === "moves" ? currentCut().edges : [], shown.choice, chosenVideo)) shown.choice = "";
  for (const element of document.querySelectorAll("[data-choice]")) {
    element.classList.toggle("chosen", Boolean(shown.choice) && element.dataset.choice === shown.choice);
  }
  remember();
}

function draw() {
  const cut = currentCut();
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === shown.view;
  byId("cutting").hidden = shown.view !== "moves";
  byId("sorting").hidden = shown.view !== "videos";
  byId("threshold-value").textContent = `${cut.threshold} (${counted(cut.edges.length, "edge")})`;
  byId("threshold").setAttribute("aria-valuetext", cut.threshold);
  byId("legend").replaceChildren(...legendOf(shown).map((line) => make("li", {}, line)));
  const isTheSameDrawing = frame.className === shown.view && frame.dataset.task === shown.task.task && shown.view === "moves";
  const kept = isTheSameDrawing && frame.clientWidth && currentView();
  frame.className = shown.view;
  frame.dataset.task = shown.task.task;
  shown.width = window.innerWidth;
  if (shown.view === "moves") drawMoves(shown.details.graph, cut);
  else frame.replaceChildren((shown.view === "plan" ? drawPlan : drawStrips)(shown.details, frame.offsetWidth - 22));
  showView(kept || openingView());
  showChoice();
}

function choose(element) {
  shown.choice = element.dataset.choice;
  showChoice(element.dataset.video);
  if (shown.choice) chooser = element;
  (shown.choice ? byId("evidence").querySelector("h2") : chooser)?.focus({ preventScroll: true });
}

function showHeader(title, summary, caveats = [], warnings = []) {
  document.title = `${title} · scriptgraph`;
  byId("title").textContent = title;
  byId("summary").textContent = summary;
  byId("caveat").replaceChildren(...caveats.map((line) => make("li", {}, line)));
  byId("warnings").replaceChildren(...warnings.map((line) => make("li", {}, line)));
}

function showTask(task, details, query) {
  const { graph, cuts } = details;
  const view = Object.hasOwn(LEGENDS, query.get("view")) ? query.get("view") : "plan";
  shown = { task, details, view, choice: query.get("choice") || "" };
  const caveats = task.review.filter((line) => !graph?.notes.includes(line));
  const atTheirSteps = graph?.advice.filter((note) => graph.steps[note.step]?.dropped === "").map((note) => note.text);
  const warnings = details.warnings?.filter((line) => !caveats.includes(line) && !atTheirSteps.includes(line));
  showHeader(task.task, details.summary.join(" "), caveats, warnings);
  showCounts(task);
  byId("remedies").replaceChildren(...task.remedies.map(showRemedy));
  for (const id of ["script", "checklist", "article", "relations", "evidence"]) byId(id).hidden = !graph;
  showFunnel(details);
  editor?.showReview();
  if (!graph) return;
  const at = (threshold) => cuts.findIndex((cut) => String(cut.threshold) === String(threshold));
  byId("threshold").max = cuts.length - 1;
  byId("threshold").value = at(query.get("threshold")) < 0 ? at(openingThreshold(details)) : at(query.get("threshold"));
  for (const show of [showChecklist, showArticle, showRelations]) show(details);
  draw();
}

async function follow(event) {
  const hash = location.hash;
  const [name, query] = hash.slice(1).split("?");
  const named = (text) => tasks.find((one) => one.task === text) || tasks.find((one) => slugOf(one.task) && slugOf(one.task) === slugOf(text));
  const task = hash.length > 1 ? named(decoded(hash.slice(1))) || named(decoded(name)) : !event && tasks.length === 1 && tasks[0];
  const entry = task && editor ? await editor.open(task) : task;
  const details = entry && (await unpack(entry.details));
  if (hash !== location.hash) return; // another task was chosen meanwhile
  links.forEach((link, place) => (link.ariaCurrent = tasks[place] === task ? "page" : null));
  shown = null;
  byId("task").hidden = !entry;
  byId("overview").hidden = Boolean(task);
  window.scrollTo(0, 0);
  if (entry) showTask(entry, details, new URLSearchParams(query));
  else if (task) showHeader(task.task, "", [editor.fault]);
  else if (name) showHeader("No such task", "", [`There is no task named “${decoded(name)}”. These are the tasks.`]);
  else showHeader("All tasks", "What people do in videos of each task, found automatically.");
  if (event) byId("title").focus({ preventScroll: true });
}

byId("task").onclick = ({ target }) => {
  if (target.closest("[data-choice]")) choose(target.closest("[data-choice]"));
  if (target.dataset.save) save(target.dataset.save, shown.details, shown.view, currentCut(), legendOf(shown));
  if (!target.dataset.view) return;
  shown.view = target.dataset.view;
  draw();
  frame.scrollIntoView({ block: "nearest" });
};
document.onkeydown = (event) => {
  const { key, target } = event;
  if (key === "Escape" && byId("evidence").classList.contains("open") && shown) choose(byId("evidence").querySelector(".close"));
  else if ((key === "Enter" || key === " ") && target instanceof SVGElement && target.dataset.choice) choose(target);
  else if (key === "/" && !target.matches("input[type=search], input[type=text]")) byId("search").focus();
  else return;
  event.preventDefault();
};
byId("overview").append(overview());
byId("threshold").oninput = byId("strip-order").oninput = draw;
window.onresize = () => shown?.details.graph && shown.width !== window.innerWidth && draw();
window.onhashchange = follow;
follow();
