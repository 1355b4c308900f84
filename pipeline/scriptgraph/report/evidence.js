// The videos behind a step or an edge. Only what was labelled, heard or denied is shown.
const PAGE = 15;

function firstMentions(video) {
  const seen = new Set();
  return video.mentions.filter((mention) => mention.heard && !seen.has(mention.step) && seen.add(mention.step));
}

const sureness = (mention) => mention.chance ?? mention.score;

function play(event) {
  event.preventDefault();
  byId("evidence").querySelector("video")?.remove();
  event.target.parentElement.after(make("video", { src: event.target.href, controls: true, autoplay: true }));
}

function timeLink(video, seconds) {
  if (!video.source) return make("b", {}, clock(seconds));
  if (!/^https?:\/\//.test(video.source)) {
    const href = `../${video.source.split("/").map(encodeURIComponent).join("/")}#t=${seconds}`;
    return make("a", { href, onclick: play }, clock(seconds));
  }
  const time = video.source.startsWith("https://www.youtube.com/watch?") ? "&t=" : "#t=";
  return make("a", { href: `${video.source}${time}${Math.floor(seconds)}s`, target: "_blank", rel: "noopener" }, clock(seconds));
}

function moment(video, mention) {
  const words = video.labelled && mention.heard ? [`labelled “${mention.text}”`] : [`“${mention.text}” `, quiet(`${percent(sureness(mention))} sure`)];
  return make("p", {}, video.timed ? timeLink(video, mention.start) : "", " ", ...words);
}

function listEvidence({ graph, videos }, heading, summary, pick, firstVideo) {
  const certainty = ([video, mentions]) => (video.video_id === firstVideo ? 2 : Math.min(...firstMentions({ mentions }).map(sureness)));
  const found = videos.map((video) => [video, pick(video)]).filter(([, mentions]) => mentions.length);
  found.sort((a, b) => certainty(b) - certainty(a));
  const list = make("div", {});
  const more = make("button", { className: "more" }, "Show more");
  const extend = () => {
    const added = found.slice(list.children.length, list.children.length + PAGE).map(([video, mentions]) =>
      make("article", { tabIndex: -1 }, quiet(video.title || video.video_id), ...mentions.map((mention) => moment(video, mention))),
    );
    list.append(...added);
    more.hidden = list.children.length === found.length;
    return added[0];
  };
  more.onclick = () => {
    const first = extend();
    (first.querySelector("a") || first).focus();
  };
  extend();
  const how = found.some(([video]) => !video.labelled) ? "Quotes were matched automatically and may be wrong; the surest come first." : "";
  const facts = make("p", { className: "quiet" }, `${found.length} of ${counted(graph.videos, "video")}. ${summary} ${how}`);
  const close = make("button", { className: "close", ariaLabel: "Close the evidence" }, "×");
  close.dataset.choice = "";
  byId("evidence").replaceChildren(close, make("h2", { tabIndex: -1 }, heading), facts, list, more);
}

function aboutStep(step, support) {
  const on = { videos: "", author: " by its author", overrides: " by overrides.yaml" }[step.status_by];
  const lasting = step.video_seconds && `About ${Math.round(step.video_seconds.usual)} s of edited video.`;
  const source = step.discovered ? "Found in the narration." : step.article && `From “${step.article}”, line ${step.place}.`;
  const status = { required: "Required", optional: "Optional", unconfirmed: "Not confirmed" }[step.status];
  return [`${status}${on}.`, step.status === "optional" && support, lasting, source].filter(Boolean).join(" ");
}

function listDenials({ videos }, step) {
  const found = videos.flatMap((video) => video.denials.filter((denial) => denial.step === step.id).map((denial) => [video, denial]));
  found.sort(([, a], [, b]) => b.chance - a.chance);
  const quotes = found.map(([video, denial]) => make("div", {}, quiet(video.title || video.video_id), moment(video, denial)));
  const heading = make("summary", {}, `Skipped or advised against in ${counted(found.length, "video")}`);
  if (found.length) byId("evidence").querySelector("p").after(make("details", { className: "denials" }, heading, ...quotes));
}

function showEvidence(details, cut, choice, firstVideo) {
  const { graph } = details;
  const step = graph.steps.find((one) => `step-${one.id}` === choice);
  const edge = [cut, ...details.cuts].flatMap((one) => one.edges).find((one) => `edge-${one.source}-${one.target}` === choice);
  if (step) {
    const pick = (video) => video.mentions.filter((mention) => mention.heard && mention.step === step.id);
    listEvidence(details, step.text, aboutStep(step, details.support[step.id]), pick, firstVideo);
    listDenials(details, step);
  } else if (edge) {
    const summary = `Weight ${edge.share}${edge.weak ? ", kept only to join the graph up" : ""}.`;
    listEvidence(details, `${nameOf(graph, edge.source)} → ${nameOf(graph, edge.target)}`, summary, (video) => {
      const path = [{ step: "START" }, ...firstMentions(video), { step: "END" }];
      const at = path.findIndex((mention, place) => mention.step === edge.source && path[place + 1].step === edge.target);
      return at < 0 ? [] : path.slice(at, at + 2).filter((mention) => "start" in mention);
    });
  } else byId("evidence").replaceChildren(make("h2", {}, "Evidence"), quiet("Choose a step or an arrow to see the videos behind it."));
  byId("evidence").classList.toggle("open", Boolean(step || edge));
  byId("evidence").scrollTop = 0;
}
