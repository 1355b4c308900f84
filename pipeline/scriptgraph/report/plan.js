// The plan, as a drawing that fills the width it is given, and as a checklist.
const PLAN_LEGEND = [
  "Arrows give the order. In a green frame the parts have no fixed order, and its heading says whether the videos show that or leave it open; in an amber frame, only one of them is done. A grey frame within those holds steps that keep their order.",
  "Blue: required. Dashed: optional. Grey and dotted: not confirmed by the videos, so do not assume that it can be left out.",
  "Each step says in how many videos it was labelled, heard or seen. “Found in the videos” marks a step that narrators say and the list lacked.",
];
const LOOKS = {
  required: { fill: "#e0ecfb" },
  optional: { fill: "#ffffff", "stroke-dasharray": "6 3" },
  unconfirmed: { fill: "#eef0f2", "stroke-dasharray": "1.5 3" },
};
const FRAMES = {
  any_order: { fill: "#dcf5e3", stroke: "#1f8a4c" },
  one_of: { fill: "#fdeccd", stroke: "#b45309" },
  sequence: { fill: "#ffffffb0", stroke: "#64748b" },
};
const STATUS = { required: "", optional: "optional · ", unconfirmed: "not confirmed · " };
const [STEP_WIDTH, LINE, PAD, ARROW, GAP] = [150, 15, 7, 20, 7];

// Each layout gives {width, height, element}.
function stepBox(step, graph, room) {
  const note = (step.discovered && graph.article.length ? "found in the videos · " : "") + STATUS[step.status] + counted(step.videos, "video");
  const lines = wrapped(step.text, Math.min(step.text.length > 90 ? 2 * STEP_WIDTH : STEP_WIDTH, room) - 2 * PAD);
  const notes = wrapped(note, Math.min(STEP_WIDTH, room) - 2 * PAD, 11);
  const width = Math.max(...notes.map((line) => textWidth(line, 11)), ...lines.map((line) => textWidth(line.trimEnd()))) + 2 * PAD;
  const height = (lines.length + notes.length) * LINE + 10;
  const element = shape(
    "g",
    { id: `step-${step.id}` },
    shape("rect", { width, height, rx: 6, stroke: INK, ...LOOKS[step.status] }),
    ...lines.map((line, at) => shape("text", { x: PAD, y: 17 + at * LINE, fill: "#1e293b" }, line)),
    ...notes.map((line, at) => shape("text", { x: PAD, y: 16 + (lines.length + at) * LINE, "font-size": 11, fill: "#566374" }, line)),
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
  const border = shape("rect", { class: "frame", width, height, rx: 9, "stroke-width": 1.5, ...FRAMES[part.kind] });
  const heading = label.map((line, at) => shape("text", { x: PAD, y: 14 + 13 * at, "font-size": 11 }, line));
  return { width, height, element: shape("g", {}, border, ...heading, moved(PAD, top, inner.element)) };
}

function drawPlan({ graph, plan }, room) {
  const box = partBox(plan, graph, room - 6, plan.kind !== "sequence");
  return picture(Math.ceil(box.width) + 6, Math.ceil(box.height) + 6, moved(3, 3, box.element));
}

// A browser may refuse its storage, and a tick then lasts only until the page is left.
function tickBox(task, step) {
  const key = JSON.stringify(["scriptgraph tick", task, step.key]);
  const box = make("input", { type: "checkbox", ariaLabel: step.text });
  try {
    box.checked = key in localStorage;
    box.onchange = () => (box.checked ? localStorage.setItem(key, "") : localStorage.removeItem(key));
  } catch {
    box.title = "This browser will not keep the tick.";
  }
  return box;
}

// The document that can be saved, as "md" or "html", with its stills put back.
const documentOf = ({ graph, documents }, kind) => documents[kind].replace(/<still (\d+)>/g, (_, step) => graph.steps[step].still.jpeg);

// The document itself, in which users' text is escaped. Its steps become boxes and buttons.
function showChecklist(details) {
  const { graph, plan } = details;
  const section = byId("checklist");
  section.replaceChildren(...new DOMParser().parseFromString(documentOf(details, "html"), "text/html").body.children);
  for (const heading of section.querySelectorAll("h2")) heading.replaceWith(make("h3", {}, heading.textContent));
  section.querySelector("h1").replaceWith(make("h2", {}, "Checklist"));
  for (const link of section.querySelectorAll("a")) leadingTo(link.getAttribute("href"), link);
  const lines = [...section.querySelectorAll("ol li")].map((item) => (item.querySelector(":scope > p") ?? item).firstChild).filter((line) => line.data?.startsWith("☐"));
  leavesOf(plan).forEach((step, at) => {
    lines[at].replaceWith(tickBox(graph.task, graph.steps[step]), choiceButton(lines[at].data.slice(1).trim(), `step-${step}`));
  });
  const untick = () => section.querySelectorAll(":checked").forEach((box) => box.click());
  section.append(make("button", { className: "more", onclick: untick }, "Clear the ticks"));
}
