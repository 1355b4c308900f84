// Every video as a strip of coloured steps over time.
const STRIPS_LEGEND = [
  "A row is a video, from its start to its last step, whose time stands at the right. Choose a step to pick out its marks.",
  "A solid mark was labelled, heard or seen. A hollow mark is only inferred from the steps around it, and confirms nothing.",
];
const [STRIP, LENGTH] = [34, 44];
const STRIP_ORDERS = {
  route: (video, order) => firstMentions(video).map((mention) => order.indexOf(mention.step)).join(" "),
  steps: (video, order) => String(order.length - firstMentions(video).length),
  title: titleOf,
};

function shortened(text, width, size) {
  const lines = wrapped(text, width - size, size);
  return lines[0].trimEnd() + (lines.length > 1 ? "…" : "");
}

const colourOf = (rank, count) => `hsl(${(300 * rank) / count} 70% ${rank % 2 ? 62 : 42}%)`;

function stripKey(graph, order, room) {
  const boxes = order.map((id, rank) => {
    const text = graph.steps[id].text;
    const label = shortened(text, Math.min(room, 320) - 28, 12);
    const swatch = shape("rect", { width: 12, height: 12, fill: colourOf(rank, order.length) });
    const element = shape("g", { id: `step-${id}` }, swatch, shape("text", { x: 16, y: 11, "font-size": 12 }, label));
    return { width: textWidth(label, 12) + 22, height: 12, element: makeChoosable(element, text, `step-${id}`) };
  });
  return flow(boxes, room, false);
}

function strip(video, graph, order, room) {
  const spans = video.mentions.map((mention, at) => (video.timed ? [mention.start, mention.end] : [at, at + 0.9]));
  const [last, length] = [Math.max(...spans.map(([, end]) => end)) || 1, room - LENGTH - 10];
  const marks = video.mentions.map((mention, at) => {
    const colour = colourOf(order.indexOf(mention.step), order.length);
    const [start, end] = spans[at].map((time) => (time * length) / last);
    const paint = mention.heard ? { fill: colour } : { fill: "#fff", stroke: colour };
    const label = graph.steps[mention.step].text + (video.timed ? `, ${clock(mention.start)}` : "") + (mention.heard ? "" : ", only inferred") + (mention.seen ? ", seen" : "");
    const mark = shape("rect", { class: "mark", x: start, y: 14, width: Math.max(end - start, 8), height: 15, ...paint }, shape("title", {}, label));
    Object.assign(mark.dataset, { choice: `step-${mention.step}`, video: video.video_id });
    return mark;
  });
  const name = shape("text", { y: 10, "font-size": 11 }, shortened(titleOf(video), room, 11));
  const time = shape("text", { x: room, y: 25, "font-size": 11, "text-anchor": "end" }, video.timed ? clock(last) : "no times");
  const line = shape("rect", { y: 20, width: length, height: 2, fill: "#c5ced8" });
  return shape("g", { class: "strip" }, makeChoosable(shape("g", {}, name), titleOf(video), `video-${video.video_id}`), line, time, ...marks);
}

function drawStrips({ graph, plan, videos }, room) {
  const [order, sortKey] = [leavesOf(plan), STRIP_ORDERS[byId("strip-order").value]];
  const used = videos.filter((video) => !video.dropped).map((video) => [sortKey(video, order), video]);
  used.sort(([a], [b]) => byName(a, b));
  const key = stripKey(graph, order, room);
  const svg = picture(room, key.height + 14 + used.length * STRIP, moved(0, 2, key.element));
  used.forEach(([, video], at) => svg.append(moved(0, key.height + 14 + at * STRIP, strip(video, graph, order, room))));
  return svg;
}
