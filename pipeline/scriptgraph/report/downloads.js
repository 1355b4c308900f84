// Saving what is on screen.
const LARGEST_CANVAS = 16000; // pixels a side

// The drawing at its natural size, under its title and warnings and over its legend.
function titled({ graph, warnings }, legend) {
  const [drawing, [drawn, height]] = [frame.firstChild.cloneNode(true), naturalSize()];
  for (const target of drawing.querySelectorAll(".target")) target.remove();
  drawing.setAttribute("width", drawn);
  drawing.setAttribute("height", height);
  const [width, parts] = [Math.max(drawn, 420), []];
  let y = 8;
  const write = (texts, size, fill) => {
    for (const line of texts.flatMap((text) => wrapped(text, width, size))) parts.push(shape("text", { x: 12, y: (y += size + 4), "font-size": size, fill }, line));
  };
  write([graph.task], 18, INK);
  write(warnings.map((warning) => `• ${warning}`), 13, "#b42318");
  parts.push(moved(12, y + 10, drawing));
  y += height + 14;
  write(legend, 11, INK);
  return picture(width + 24, y + 12, shape("rect", { width: "100%", height: "100%", fill: "#fff" }), ...parts);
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

async function save(format, details, view, cut, legend) {
  const suffix = { plan: "-plan", videos: "-videos", moves: `-moves-${cut.threshold}` }[view];
  const edges = cut.edges.map(({ share, ...edge }) => edge);
  const content = await {
    svg: () => asText(titled(details, legend)),
    png: () => asPng(titled(details, legend)),
    json: () => JSON.stringify(view === "moves" ? { ...details.graph, edges } : details.graph, null, 1),
    docx: () => bytesOf(details.documents.docx),
    html: () => documentOf(details, "html"),
    md: () => documentOf(details, "md"),
  }[format]();
  const link = make("a", { href: URL.createObjectURL(new Blob([content])), download: `${details.slug}${["svg", "png"].includes(format) ? suffix : ""}.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
