// The plan, as a drawing that fills the width it is given, and as a checklist.
const PLAN_LEGEND = [
  "Arrows give the order. In a green frame the parts have no fixed order, and its heading says whether the videos show that or leave it open; in an amber frame, only one of them is done.",
  "Blue: required. Dashed: optional. Grey and dotted: not confirmed by the videos, so do not assume that it can be left out.",
  "Each step says in how many videos it was labelled or heard.",
];
const LOOKS = {
  required: { fill: "#e0ecfb" },
  optional: { fill: "#ffffff", "stroke-dasharray": "6 3" },
  unconfirmed: { fill: "#eef0f2", "stroke-dasharray": "1.5 3" },
};
const FRAMES = { any_order: "#dcf5e3", one_of: "#fdeccd", sequence: "#ffffffb0" };
const STATUS = { required: "", optional: "optional · ", unconfirmed: "not confirmed · " };
const [STEP_WIDTH, LINE, PAD, ARROW, GAP] = [150, 15, 7, 20, 7];

// Each layout gives {width, height, element}.
function stepBox(step, graph, room) {
  const note = (step.discovered && graph.article.length ? "found in the videos · " : "") + STATUS[step.status] + counted(step.videos, "video");
  const lines = wrapped(step.text, Math.min(step.text.length > 90 ? 2 * STEP_WIDTH : STEP_WIDTH, room) - 2 * PAD);
  const width = Math.max(textWidth(note, 11), ...lines.map((line) => textWidth(line.trimEnd()))) + 2 * PAD;
  const height = (lines.length + 1) * LINE + 10;
  const element = shape(
    "g",
    { id: `step-${step.id}` },
    shape("rect", { width, height, rx: 6, stroke: INK, ...LOOKS[step.status] }),
    ...lines.map((line, at) => shape("text", { x: PAD, y: 17 + at * LINE, fill: "#1e293b" }, line)),
    shape("text", { x: PAD, y: 16 + lines.length * LINE, "font-size": 11, fill: "#566374" }, note),
  );
  return { width, height, element: makeChoosable(element, step.text, `step-${step.id}`) };
}

function rowsOf(boxes, room, gap) {
  const rows = [];
  for (const box of boxes) {
    const row = rows.at(-1);
    if (row && row.width + gap + box.width <= room) {
      row.boxes.push(box);
      row.width += gap + box.width;
      row.height = Math.max(row.height, box.height);
    } else rows.push({ boxes: [box], width: box.width, height: box.height });
  }
  return rows;
}

const arrow = (path) => shape("path", { d: path, fill: "none", stroke: INK, "stroke-width": 1.3 });

function flow(boxes, room, inOrder) {
  const gap = inOrder ? ARROW : GAP;
  const rows = rowsOf(boxes, room, gap);
  const element = shape("g", {});
  let [top, last] = [0, null];
  for (const row of rows) {
    let x = 0;
    for (const box of row.boxes) {
      const y = top + (row.height - box.height) / 2;
      if (inOrder && x) element.append(arrow(`M${x - gap + 2} ${top + row.height / 2}h${gap - 4}m-5 -4l5 4l-5 4`));
      else if (inOrder && last) element.append(arrow(`M${last.x} ${last.y}V${top - 12}H30V${y - 1}m-4 -5l4 5l4 -5`));
      element.append(moved(x, y, box.element));
      last = { x: x + (row.boxes.length > 1 ? box.width / 2 : 30), y: y + box.height };
      x += box.width + gap;
    }
    top += row.height + gap;
  }
  return { width: Math.max(...rows.map((row) => row.width)), height: top - gap, element };
}

function partBox(part, graph, room, framed) {
  if (typeof part === "number") return stepBox(graph.steps[part], graph, room);
  const inOrder = part.kind === "sequence";
  const inside = framed ? room - 2 * PAD : room;
  const inner = flow(part.parts.map((one) => partBox(one, graph, inside, true)), inside, inOrder);
  if (!framed) return inner;
  const label = inOrder ? [] : wrapped(part.heading, Math.max(inner.width, 100), 11);
  const top = PAD + 13 * label.length;
  const [width, height] = [Math.max(inner.width, inOrder ? 0 : 100) + 2 * PAD, inner.height + top + PAD];
  const frame = shape("rect", { width, height, rx: 9, fill: FRAMES[part.kind], stroke: "#c5ced8" });
  const heading = label.map((line, at) => shape("text", { x: PAD, y: 14 + 13 * at, "font-size": 11 }, line));
  return { width, height, element: shape("g", {}, frame, ...heading, moved(PAD, top, inner.element)) };
}

// The warnings are part of the drawing, so that a saved picture keeps them.
function drawPlan({ graph, plan, hazards }, room) {
  const box = partBox(plan, graph, room - 6, plan.kind !== "sequence");
  const lines = hazards.flatMap((text) => wrapped(text, Math.max(box.width, 200)));
  const warnings = lines.map((line, at) => shape("text", { x: 3, y: box.height + 24 + at * LINE, fill: "#b42318" }, line));
  const width = Math.max(box.width, ...lines.map((line) => textWidth(line.trimEnd())));
  const height = box.height + (lines.length ? lines.length * LINE + 10 : 0);
  return picture(Math.ceil(width) + 6, Math.ceil(height) + 6, shape("g", {}, moved(3, 3, box.element), ...warnings));
}

// The Markdown checklist itself, in which users' text is escaped. Its steps become boxes and buttons.
function showChecklist({ graph, plan, checklistHtml }) {
  const section = byId("checklist");
  section.innerHTML = checklistHtml;
  for (const heading of section.querySelectorAll("h2")) heading.replaceWith(make("h3", {}, heading.textContent));
  section.querySelector("h1").replaceWith(make("h2", {}, "Checklist"));
  for (const link of section.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener" });
  const stepsOf = (part) => (typeof part === "number" ? [part] : part.parts.flatMap(stepsOf));
  const lines = [...section.querySelectorAll("ol li")].map((item) => item.firstChild).filter((line) => line.data?.startsWith("[ ]"));
  stepsOf(plan).forEach((step, at) => {
    const box = make("input", { type: "checkbox", ariaLabel: graph.steps[step].text });
    lines[at].replaceWith(box, choiceButton(lines[at].data.slice(3).trim(), `step-${step}`));
  });
}
