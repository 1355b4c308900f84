// The videos behind a step or an edge. Only what was labelled, heard, seen or denied is shown.
const PAGE = 15;

function firstMentions(video) {
  const seen = new Set();
  return video.mentions.filter((mention) => mention.heard && !seen.has(mention.step) && seen.add(mention.step));
}

const sureness = (mention) => mention.chance ?? mention.score;

const isLocal = (source) => !source.includes("://");
// In review, the server sends a recording, given its link from the page's folder.
const playable = (link) => (editor ? `recording?link=${link}` : link);

function addressOf(source, seconds) {
  if (isLocal(source)) return `${source.split("/").map(encodeURIComponent).join("/")}#t=${seconds}`;
  return `${source}${source.startsWith("https://www.youtube.com/watch?") ? "&t=" : "#t="}${Math.floor(seconds)}s`;
}

function play(event) {
  event.preventDefault();
  document.querySelector("video:not(.frames)")?.remove();
  event.target.parentElement.after(make("video", { src: event.target.href, controls: true, autoplay: true }));
}

// A recording plays in the page, and any other address opens beside it.
function leadingTo(address, link) {
  return Object.assign(link, isLocal(address) ? { href: playable(address), onclick: play } : { href: address, target: "_blank", rel: "noreferrer" });
}

function linkTo(video, seconds, text) {
  const isKnown = isLocal(video.source) ? video.source : /^https?:/.test(video.source);
  return isKnown ? leadingTo(addressOf(video.source, seconds), make("a", {}, text)) : make("b", {}, text);
}

function markedQuote({ text, step }) {
  const deciding = shown.details.deciding[step];
  return `“${text}”`.split(/([\p{L}\p{N}]+)/u).map((part) => (deciding.includes(part.toLowerCase()) ? make("mark", {}, part) : part));
}

function wordsOf(video, mention) {
  const sure = `${percent(sureness(mention))} sure`;
  if (mention.seen) return ["seen in the pictures ", quiet(sure)];
  if (!mention.text) return ["marked in review"];
  if (video.labelled && mention.heard && mention.chance === null) return [`labelled “${mention.text}”`];
  return [...markedQuote(mention), " ", quiet(video.on_screen ? `${sure}; read on screen, not heard` : sure)];
}

function moment(video, mention) {
  const time = video.timed ? linkTo(video, mention.start, clock(mention.start)) : "";
  return make("p", {}, time, " ", ...wordsOf(video, mention), ...(editor?.forQuote(video, mention) ?? []));
}

// Each item is a video with some of its mentions.
function listEvidence(heading, facts, items, article) {
  const list = make("div", {});
  const more = make("button", { className: "more" }, "Show more");
  const extend = () => {
    const added = items.slice(list.children.length, list.children.length + PAGE).map((item) => make("article", { tabIndex: -1 }, ...article(item)));
    list.append(...added);
    more.hidden = list.children.length === items.length;
    return added[0];
  };
  more.onclick = () => {
    const first = extend();
    (first.querySelector("a") || first).focus();
  };
  extend();
  const close = make("button", { className: "close", ariaLabel: "Close the evidence" }, "×");
  close.dataset.choice = "";
  byId("evidence").replaceChildren(close, make("h2", { tabIndex: -1 }, heading), make("p", { className: "quiet" }, facts), list, more);
}

const quoted = ([video, mentions]) => [quiet(titleOf(video)), ...mentions.map((mention) => moment(video, mention))];

function listQuotes(graph, heading, summary, items) {
  const certainty = ([, mentions]) => Math.min(...mentions.map(sureness));
  items.sort((a, b) => certainty(b) - certainty(a));
  const order = items.some(([, mentions]) => mentions.length > 1) ? "Videos go by the less sure of their two." : "The surest come first.";
  const how = items.some(([video]) => !video.labelled) ? `Quotes were matched automatically and may be wrong. ${order}` : "";
  const videos = new Set(items.map(([video]) => video)).size;
  listEvidence(heading, `${videos} of ${counted(graph.videos, "video")}. ${summary} ${how}`, items, quoted);
}

function aboutStep(step, support) {
  const on = { videos: "", author: " by its author", overrides: " by overrides.yaml" }[step.status_by];
  const lasting = step.video_seconds && `About ${Math.round(step.video_seconds.usual)} s of edited video.`;
  const source = step.discovered ? "Found in the narration." : step.article && !step.detail && `From “${step.article}”, line ${step.place}.`;
  return [`${STATUS_NAMES[step.status]}${on}.`, step.status === "optional" && support, lasting, source].filter(Boolean).join(" ");
}

function listDenials({ videos }, step) {
  const found = videos.flatMap((video) => video.denials.filter((denial) => denial.step === step.id).map((denial) => [video, denial]));
  found.sort(([, a], [, b]) => b.chance - a.chance);
  const quotes = found.map(([video, denial]) => make("div", {}, quiet(video.title || video.video_id), moment(video, denial)));
  const heading = make("summary", {}, `Skipped or advised against in ${counted(found.length, "video")}`);
  if (found.length) byId("evidence").querySelector("p").after(make("details", { className: "denials" }, heading, ...quotes));
}

function showStep(details, step, chosenVideo) {
  const quotes = details.videos.flatMap((video) => video.mentions.filter((one) => one.heard && one.step === step.id).map((one) => [video, [one]]));
  listQuotes(details.graph, step.text, aboutStep(step, details.support[step.id]), quotes);
  listDenials(details, step);
  const own = quotes.filter(([video]) => video.video_id === chosenVideo).flatMap(quoted);
  const chosen = make("div", {}, make("h3", {}, "In the video that you chose"), ...(own.length ? own : [quiet("It is only inferred there.")]));
  byId("evidence").querySelector("p").after(stillOf(step), ...(editor?.forStep(step) ?? []), chosenVideo ? chosen : "");
}

function showEdge({ graph, videos }, edge) {
  const takers = videos.flatMap((video) => {
    const path = [{ step: "START" }, ...firstMentions(video), { step: "END" }];
    const at = path.findIndex((mention, place) => mention.step === edge.source && path[place + 1].step === edge.target);
    return at < 0 ? [] : [[video, path.slice(at, at + 2).filter((mention) => "start" in mention)]];
  });
  const summary = `Weight ${edge.share}${edge.weak ? ", kept only to join the graph up" : ""}.`;
  listQuotes(graph, `${nameOf(graph, edge.source)} → ${nameOf(graph, edge.target)}`, summary, takers);
}

function showVideo({ graph }, video) {
  const article = (mention) => [choiceButton(nameOf(graph, mention.step), `step-${mention.step}`), moment(video, mention)];
  listEvidence(titleOf(video), "Its steps, in its own order.", video.mentions.filter((mention) => mention.heard), article);
  byId("evidence").querySelector("p").after(...(editor?.forVideo(video) ?? []));
}

// Gives whether there is any to show. An edge has evidence only while it is drawn.
function showEvidence(details, edges, choice, chosenVideo) {
  const step = details.graph.steps.find((one) => `step-${one.id}` === choice);
  const edge = edges.find((one) => `edge-${one.source}-${one.target}` === choice);
  const video = details.videos.find((one) => `video-${one.video_id}` === choice);
  if (step) showStep(details, step, chosenVideo);
  else if (edge) showEdge(details, edge);
  else if (video) showVideo(details, video);
  else byId("evidence").replaceChildren(make("h2", {}, "Evidence"), quiet(`Choose a step${edges.length ? " or an arrow" : ""} to see the videos behind it.`));
  byId("evidence").scrollTop = 0;
  return byId("evidence").classList.toggle("open", Boolean(step || edge || video));
}
