// Every video as a strip of coloured steps over time.
const STRIPS_LEGEND = [
  "A row is a video, from its start to its last step. Videos that go alike lie together.",
  "A solid mark was labelled or heard. A hollow one is only inferred, and counts for nothing.",
];
const [STRIP, NAMES] = [15, 110];

const leavesOf = (part) => (typeof part === "number" ? [part] : part.parts.flatMap(leavesOf));
const colourOf = (rank, count) => `hsl(${(300 * rank) / count} 70% ${rank % 2 ? 62 : 42}%)`;

function stripKey(graph, order, room) {
  const boxes = order.map((id, rank) => {
    const text = graph.steps[id].text;
    const lines = wrapped(text, Math.min(room, 320) - 40, 12);
    const label = lines[0].trimEnd() + (lines.length > 1 ? "…" : "");
    const swatch = shape("rect", { width: 12, height: 12, fill: colourOf(rank, order.length) });
    const element = shape("g", { id: `step-${id}` }, swatch, shape("text", { x: 16, y: 11, "font-size": 12 }, label));
    return { width: textWidth(label, 12) + 22, height: 12, element: makeChoosable(element, text, `step-${id}`) };
  });
  return flow(boxes, room, false);
}

function strip(video, graph, order, room) {
  const spans = video.mentions.map((mention, at) => (video.timed ? [mention.start, mention.end] : [at, at + 0.9]));
  const scale = (room - NAMES - 8) / (Math.max(...spans.map(([, end]) => end)) || 1);
  const marks = video.mentions.map((mention, at) => {
    const colour = colourOf(order.indexOf(mention.step), order.length);
    const [start, end] = spans[at].map((time) => time * scale);
    const paint = mention.heard ? { fill: colour } : { fill: "#fff", stroke: colour };
    const title = shape("title", {}, graph.steps[mention.step].text + (video.timed ? `, ${clock(mention.start)}` : ""));
    const mark = shape("rect", { x: NAMES + start, width: Math.max(end - start, 5), height: STRIP - 3, ...paint }, title);
    Object.assign(mark.dataset, { choice: `step-${mention.step}`, video: video.video_id });
    return mark;
  });
  const name = video.title || video.video_id;
  const label = shape("text", { y: 10, "font-size": 10 }, name.slice(0, 17), shape("title", {}, name));
  return shape("g", { class: "strip" }, label, shape("rect", { x: NAMES, y: 5, width: room - NAMES, height: 2, fill: "#e7ebf0" }), ...marks);
}

function drawStrips({ graph, plan, videos }, room) {
  const order = leavesOf(plan);
  const route = (video) => String.fromCharCode(...firstMentions(video).map((mention) => 48 + order.indexOf(mention.step)));
  const used = videos.filter((video) => !video.dropped).map((video) => [route(video), video]);
  used.sort(([a], [b]) => (a > b) - (a < b));
  const key = stripKey(graph, order, room);
  const svg = picture(room, key.height + 14 + used.length * STRIP, moved(0, 2, key.element));
  used.forEach(([, video], at) => svg.append(moved(0, key.height + 14 + at * STRIP, strip(video, graph, order, room))));
  return svg;
}
