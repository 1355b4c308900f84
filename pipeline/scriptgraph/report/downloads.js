// Saving what is on screen.
const LARGEST_CANVAS = 16000; // pixels a side

function titled(task, legend) {
  const drawing = byId("drawing").firstChild.cloneNode(true);
  for (const target of drawing.querySelectorAll(".target")) target.remove();
  const { width: drawn, height } = byId("drawing").firstChild.getBoundingClientRect();
  const width = Math.max(drawn, 420);
  const [title, lines] = [wrapped(task, width, 18), legend.flatMap((line) => wrapped(line, width, 11))];
  const top = 18 + 22 * title.length;
  return picture(
    width + 24,
    top + height + 20 + 15 * lines.length,
    shape("rect", { width: "100%", height: "100%", fill: "#fff" }),
    ...title.map((line, at) => shape("text", { x: 12, y: 28 + 22 * at, "font-size": 18 }, line)),
    moved(12, top, drawing),
    ...lines.map((line, at) => shape("text", { x: 12, y: top + height + 22 + 15 * at, "font-size": 11 }, line)),
  );
}

// XML cannot hold control characters.
const asText = (svg) => new XMLSerializer().serializeToString(svg).replace(/[\x00-\x1f\ufffe\uffff]/g, " ");

async function asPng(svg) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(asText(svg).toWellFormed())}` });
  await image.decode();
  const scale = Math.min(2, LARGEST_CANVAS / Math.max(image.width, image.height));
  const canvas = make("canvas", { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

async function save(format, details, cut, legend) {
  const edges = cut.edges.map(({ share, ...edge }) => edge);
  const content = await {
    svg: () => asText(titled(details.graph.task, legend)),
    png: () => asPng(titled(details.graph.task, legend)),
    json: () => JSON.stringify({ ...details.graph, edges }, null, 1),
    md: () => details.checklist,
  }[format]();
  const link = make("a", { href: URL.createObjectURL(new Blob([content])), download: `${details.slug}.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
