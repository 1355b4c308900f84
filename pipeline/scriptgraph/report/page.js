"use strict";
const byId = (id) => document.getElementById(id);
const tasks = JSON.parse(byId("data").textContent);
const PAGE = 15;
const WIDE_PIXELS = 720; // a drawing wider than this would be too small to read in one column
let shown = null;

// Strings become text nodes, so users' text is never read as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const quiet = (text) => make("span", { className: "quiet" }, text);
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const nameOf = (node) => (typeof node === "number" ? shown.graph.steps[node].text : node);

async function unpack(details) {
  const bytes = Uint8Array.from(atob(details), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function firstMentions(video) {
  const seen = new Set();
  return video.mentions.filter((mention) => !seen.has(mention.step) && seen.add(mention.step));
}

function moment(video, mention) {
  const href = `https://www.youtube.com/watch?v=${encodeURIComponent(video.video_id)}&t=${Math.floor(mention.start)}s`;
  const onYouTube = /^[\w-]{11}$/.test(video.video_id);
  const time = make(onYouTube ? "a" : "b", onYouTube ? { href, target: "_blank", rel: "noopener" } : {}, clock(mention.start));
  return make("p", {}, time, " ", video.labelled ? `labelled “${mention.text}”` : `“${mention.text}”`);
}

function showEvidence(id, heading, summary, pick) {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of document.querySelectorAll(`#${id}, [data-for="${id}"]`)) element.classList.add("chosen");
  const certainty = ([, mentions]) => Math.min(...mentions.map((mention) => mention.score));
  const found = shown.videos.map((video) => [video, pick(video)]).filter(([, mentions]) => mentions.length);
  found.sort((a, b) => certainty(b) - certainty(a));
  const list = make("div", {});
  const more = make("button", { className: "more" }, "Show more");
  more.onclick = () => {
    for (const [video, mentions] of found.slice(list.children.length, list.children.length + PAGE)) {
      list.append(make("article", {}, quiet(video.title || video.video_id), ...mentions.map((mention) => moment(video, mention))));
    }
    more.hidden = list.children.length === found.length;
  };
  more.onclick();
  const facts = make("p", { className: "quiet" }, `${found.length} of ${counted(shown.graph.videos, "video")}. ${summary}`);
  byId("evidence").replaceChildren(make("h2", {}, heading), facts, list, more);
}

function chooseStep(id) {
  const step = shown.graph.steps[id];
  const source = step.article ? `From “${step.article}”, line ${step.place}.` : "";
  showEvidence(`step-${id}`, step.text, source, (video) => video.mentions.filter((mention) => mention.step === id));
}

function chooseEdge(edge) {
  const summary = `Weight ${percent(edge.weight)}${edge.weak ? ", kept only to join the graph up" : ""}.`;
  showEvidence(`edge-${edge.source}-${edge.target}`, `${nameOf(edge.source)} → ${nameOf(edge.target)}`, summary, (video) => {
    const path = [{ step: "START" }, ...firstMentions(video), { step: "END" }];
    const at = path.findIndex((mention, place) => mention.step === edge.source && path[place + 1].step === edge.target);
    return at < 0 ? [] : path.slice(at, at + 2).filter((mention) => "start" in mention);
  });
}

function makeChoosable(element, label, choose) {
  element.querySelector("title").textContent = label;
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", "0");
  element.onclick = choose;
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  };
}

function draw() {
  const cut = shown.cuts[byId("threshold").value];
  byId("threshold-value").textContent = `${cut.threshold} (${counted(cut.edges.length, "edge")})`;
  byId("threshold").setAttribute("aria-valuetext", cut.threshold);
  byId("drawing").innerHTML = cut.svg; // Graphviz has escaped its text
  byId("script").classList.toggle("wide", byId("drawing").firstChild.width.baseVal.value > WIDE_PIXELS);
  for (const title of byId("drawing").querySelectorAll("title")) title.textContent = "";
  for (const step of shown.graph.steps) {
    if (byId(`step-${step.id}`)) makeChoosable(byId(`step-${step.id}`), step.text, () => chooseStep(step.id));
  }
  for (const edge of cut.edges) {
    const element = byId(`edge-${edge.source}-${edge.target}`);
    const target = element.querySelector("path").cloneNode();
    target.setAttribute("class", "target");
    element.append(target);
    makeChoosable(element, `${nameOf(edge.source)} → ${nameOf(edge.target)}`, () => chooseEdge(edge));
  }
}

function showRelations(graph) {
  const kinds = {
    optional: ["Optional", "", "skipped in"],
    interchangeable: ["Interchangeable", " ⇄ ", "the rarer order in"],
    alternative: ["Alternatives", " — or — ", "only one in"],
    repeatable: ["Repeatable", "", "repeated in"],
    sequential: ["Sequential", " → ", "straight after in"],
    requires: ["Must come before", " → ", "in this order in"],
  };
  const parts = Object.entries(kinds).flatMap(([kind, [heading, joint, verb]]) => {
    const items = graph.relations.filter((relation) => relation.kind === kind).map((relation) => {
      const support = `${verb} ${relation.videos} of ${relation.of} (${relation.interval.map(percent).join("–")})`;
      return make("li", {}, relation.steps.map(nameOf).join(joint), " ", quiet(support));
    });
    return items.length ? [make("details", {}, make("summary", {}, `${heading} (${items.length})`), make("ul", {}, ...items))] : [];
  });
  if (parts.length) parts.unshift(make("h2", {}, "Relations"));
  if (graph.notes.length) parts.push(make("h3", {}, "The articles warn"), make("ul", {}, ...graph.notes.map((note) => make("li", {}, note))));
  byId("relations").replaceChildren(...parts);
}

function showFunnel(videos) {
  const grounded = videos.filter((video) => !video.dropped).length;
  const labelled = videos.filter((video) => video.labelled).length;
  const reasons = [...new Set(videos.map((video) => video.dropped))].filter(Boolean).map((reason) => {
    const dropped = videos.filter((video) => video.dropped === reason);
    const names = dropped.map((video) => make("li", { className: "quiet" }, video.title ? `${video.title} [${video.video_id}]` : video.video_id));
    return make("details", {}, make("summary", {}, `${dropped.length} dropped: ${reason}`), make("ul", {}, ...names));
  });
  byId("funnel").replaceChildren(
    make("h2", {}, "Videos"),
    make("div", {}, `${videos.length - labelled} retrieved, ${labelled} labelled`),
    ...reasons,
    make("div", {}, `${grounded} grounded`),
    make("progress", { max: videos.length || 1, value: grounded, ariaLabel: "Share grounded" }),
  );
}

function stepButton(id) {
  const button = make("button", { onclick: () => chooseStep(id) }, nameOf(id));
  button.dataset.for = `step-${id}`;
  return make("li", {}, button);
}

const links = tasks.map((task) =>
  make("a", { href: `#${encodeURIComponent(task.task)}`, tabIndex: -1 }, task.task, quiet(task.problem ? "no graph" : task.videos)),
);
const visibleLinks = () => links.filter((link) => !link.parentElement.hidden);

async function openTask() {
  const hash = location.hash;
  const number = Math.max(0, links.findIndex((link) => link.hash === hash));
  const task = tasks[number];
  const details = await unpack(task.details);
  if (hash !== location.hash) return; // another task was chosen meanwhile
  shown = details;
  links.forEach((link, place) => (link.ariaCurrent = place === number ? "page" : null));
  const graph = shown.graph;
  document.title = `${task.task} · scriptgraph`;
  byId("title").textContent = task.task;
  byId("summary").textContent = graph ? `${counted(graph.steps.length, "step")} from ${counted(graph.videos, "video")}` : "";
  byId("caveat").textContent = graph ? graph.caveat : `No graph: ${task.problem}.`;
  for (const id of ["script", "linear-section", "relations", "evidence"]) byId(id).hidden = !graph;
  showFunnel(shown.videos);
  if (!graph) return;
  byId("threshold").max = shown.cuts.length - 1;
  byId("threshold").value = shown.cuts.findIndex((cut) => cut.threshold === shown.threshold);
  draw();
  byId("linear").replaceChildren(...(graph.linear[0] || []).map(stepButton));
  showRelations(graph);
  byId("evidence").replaceChildren(make("h2", {}, "Evidence"), quiet("Choose a step or an edge to see the videos behind it."));
}

function search() {
  const wanted = byId("search").value.toLowerCase().split(/\s+/);
  links.forEach((link, place) => (link.parentElement.hidden = !wanted.every((word) => tasks[place].task.toLowerCase().includes(word))));
  const visible = visibleLinks();
  // The list is one stop for Tab; the arrow keys move within it.
  links.forEach((link) => (link.tabIndex = link === visible[0] ? 0 : -1));
  byId("count").textContent = `${visible.length} of ${counted(tasks.length, "task")}`;
}

document.querySelector("nav").onkeydown = (event) => {
  const visible = visibleLinks();
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && event.target === byId("search")) visible[0]?.click();
  if (!move) return;
  event.preventDefault();
  (visible[visible.indexOf(event.target) + move] || byId("search")).focus();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").select();
  byId("search").focus();
};
for (const link of links) byId("tasks").append(make("li", {}, link));
byId("search").oninput = search;
byId("threshold").oninput = draw;
window.onhashchange = openTask;
search();
openTask();
