// The paper's graph of moves, with zoom and pan. Graphviz has drawn it for each threshold.
const MOVES_LEGEND = [
  "An arrow is a move from one step straight to the next. Its number, and its width, is the share of the model's paths that take it.",
  "A dashed arrow is under the threshold, and kept only to join a step to START or END. A green arrow joins two steps that swap.",
  "Blue fill: an ordinary step. Dashed box: optional. Amber fill: has an alternative. Repeatable: people come back to it.",
  "Frames are the plan's groups: green for any order, amber for a choice, pale for a run that keeps its order.",
];
const LEAST_ZOOM = 0.8; // at which step names are still 12 pixels high
const nameOf = (graph, node) => (typeof node === "number" ? graph.steps[node].text : node);

function zoom(factor) {
  const svg = byId("drawing").firstChild;
  const natural = (svg.viewBox.baseVal.width * 4) / 3; // Graphviz measures in points
  const scale = Math.min(Math.max((svg.width.baseVal.value * factor) / natural, 0.1), 3);
  svg.setAttribute("width", natural * scale);
  svg.setAttribute("height", ((svg.viewBox.baseVal.height * 4) / 3) * scale);
}

const fittingZoom = () => (byId("drawing").clientWidth - 4) / byId("drawing").firstChild.width.baseVal.value;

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
  zoom(Math.min(Math.max(fittingZoom(), LEAST_ZOOM), 1));
  drawing.scrollTo((drawing.scrollWidth - drawing.clientWidth) / 2, 0);
}

byId("zoom-in").onclick = () => zoom(1.25);
byId("zoom-out").onclick = () => zoom(0.8);
byId("zoom-fit").onclick = () => zoom(fittingZoom());
byId("drawing").onpointermove = (event) => {
  if (event.pointerType === "mouse" && event.buttons === 1) byId("drawing").scrollBy(-event.movementX, -event.movementY);
};
