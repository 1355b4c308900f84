// The paper's graph of moves, with zoom and pan. Graphviz has drawn it for each threshold.
const MOVES_LEGEND = [
  "An arrow is a move from one step straight to the next. Its number, and its width, is the share of the model's paths that take it.",
  "A dashed arrow is under the threshold, and kept only to join a step to START or END. A green arrow joins two steps that swap.",
  "Blue fill: an ordinary step. Dashed box: optional. Amber fill: has an alternative. Repeatable: people come back to it.",
];
const nameOf = (graph, node) => (typeof node === "number" ? graph.steps[node].text : node);

function leftOutOfMoves({ graph, plan }, cut) {
  const drawn = new Set(cut.edges.flatMap((edge) => [edge.source, edge.target]));
  const lacking = leavesOf(plan).filter((step) => !drawn.has(step)).map((step) => `“${nameOf(graph, step)}”`);
  const told = `Not drawn, since too few paths go through them: ${lacking.length} of the plan's ${leavesOf(plan).length} steps, ${lacking.join(", ")}.`;
  return lacking.length ? [told] : [];
}

// A task with many orders has few edges over the graph's own threshold, and opens at one where most are.
function openingThreshold({ cuts, threshold }) {
  const telling = cuts.filter((cut) => cut.threshold <= threshold && 2 * cut.edges.filter((edge) => edge.weak).length <= cut.edges.length);
  return (telling.at(-1) ?? cuts[0]).threshold;
}

function drawMoves(graph, cut) {
  const drawing = byId("drawing");
  drawing.innerHTML = cut.svg; // Graphviz has escaped its text
  for (const title of drawing.querySelectorAll("title")) title.textContent = "";
  for (const step of graph.steps) {
    if (byId(`step-${step.id}`)) makeChoosable(byId(`step-${step.id}`), step.text, `step-${step.id}`);
  }
  for (const edge of cut.edges) {
    const element = byId(`edge-${edge.source}-${edge.target}`);
    const target = element.querySelector("path").cloneNode();
    target.setAttribute("class", "target");
    element.append(target);
    makeChoosable(element, `${nameOf(graph, edge.source)} → ${nameOf(graph, edge.target)}`, element.id);
  }
}
