// What stands below the drawing: the article's order, the relations, and the videos that were left out.
const RELATIONS = {
  optional: ["Optional", "", "left out or called optional in"],
  interchangeable: ["Interchangeable", " ⇄ ", "the rarer order in"],
  alternative: ["Alternatives", " — or — ", "only one in"],
  repeatable: ["Repeatable", "", "repeated in"],
  sequential: ["Sequential", " → ", "straight after in"],
  requires: ["Must come before", " → ", "in this order in"],
};

function showArticle({ graph, differences }) {
  const lines = graph.article.map((line, at) => {
    const text = line.steps.length ? choiceButton(line.text, `step-${line.steps[0]}`) : line.text;
    if (differences[at] === null) return make("li", { className: "quiet" }, line.text);
    const label = line.steps.map((id) => graph.steps[id]).filter((step) => step.detail).map((step) => `“${step.text}”`).join(", ");
    const match = label ? quiet(`matched automatically to the label ${label} `) : "";
    return make("li", {}, text, " ", match, make("span", { className: "differs" }, differences[at]));
  });
  const unlabelled = differences.includes(null) ? quiet("The videos' labels were not matched to the grey lines, so they say nothing for or against those.") : "";
  const labels = graph.label_order.map((id) => make("li", {}, choiceButton(graph.steps[id].text, `step-${id}`)));
  const labelOrder = make("details", {}, make("summary", {}, "The labels' order, which is no article's"), make("ol", {}, ...labels));
  byId("article").replaceChildren(
    ...(lines.length ? [make("h2", {}, "The article's order, and how the videos differ"), unlabelled, make("ol", {}, ...lines)] : []),
    ...(labels.length ? [labelOrder] : []),
  );
}

function showRelations({ graph }) {
  const parts = Object.entries(RELATIONS).flatMap(([kind, [heading, joint, verb]]) => {
    const items = graph.relations.filter((relation) => relation.kind === kind).map((relation) => {
      const support = `${verb} ${relation.videos} of ${relation.of} (${relation.interval.map(percent).join("–")})`;
      return make("li", {}, relation.steps.map((id) => nameOf(graph, id)).join(joint), " ", quiet(support));
    });
    return items.length ? [make("details", {}, make("summary", {}, `${heading} (${items.length})`), make("ul", {}, ...items))] : [];
  });
  const how = "Each counts the videos that could have shown it. The range in brackets holds the true share with 95% confidence.";
  byId("relations").replaceChildren(...(parts.length ? [make("h2", {}, "Relations"), quiet(how), ...parts] : []));
}

const showRemedy = ({ words, command }) => make("div", {}, words, command ? make("pre", {}, command) : "");

function droppedVideo(video, remedy) {
  const name = video.title ? `${video.title} [${video.video_id}]` : video.video_id;
  return make("li", { className: "quiet" }, make("div", {}, linkTo(video, 0, name)), ...(editor?.forVideo(video) ?? []), showRemedy(remedy));
}

function showFunnel({ videos, remedies }) {
  const used = videos.filter((video) => !video.dropped);
  const labelled = used.filter((video) => video.labelled).length;
  const kinds = [labelled && `${labelled} by their labels`, used.length - labelled && `${used.length - labelled} by their narration`];
  const reasons = [...new Set(videos.map((video) => video.dropped))].filter(Boolean).map((reason) => {
    const names = videos.flatMap((video, at) => (video.dropped === reason ? [droppedVideo(video, remedies[at])] : []));
    return make("details", {}, make("summary", {}, `${names.length} dropped: ${reason}`), make("ul", {}, ...names));
  });
  const count = used.length ? `${counted(used.length, "video")} used: ${kinds.filter(Boolean).join(", ")}.` : "No video is used.";
  byId("funnel").replaceChildren(make("h2", {}, "Videos"), make("div", {}, count), ...reasons);
}
