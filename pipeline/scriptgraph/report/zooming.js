// Fit, zoom and pan for every view. The drawing's box scrolls, so a finger and the arrow keys pan it natively.
const LEAST_ZOOM = 0.6; // at which step names can still be read
const DRAG = 5; // pixels; a shorter way is a click
const frame = byId("drawing");

function naturalSize() {
  const { width, height } = frame.firstChild.viewBox.baseVal;
  const unit = frame.className === "moves" ? 4 / 3 : 1; // Graphviz measures in points
  return [width * unit, height * unit];
}

const currentZoom = () => frame.firstChild.getBoundingClientRect().width / naturalSize()[0];
const zoomToWidth = () => (frame.clientWidth - 4) / naturalSize()[0];

// The point of the screen at x and y stays where it is.
function zoomTo(wanted, x, y) {
  const [svg, box, before] = [frame.firstChild, frame.getBoundingClientRect(), frame.firstChild.getBoundingClientRect()];
  [x, y] = [x ?? box.x + box.width / 2, y ?? box.y + box.height / 2];
  const [width, height] = naturalSize().map((size) => size * Math.min(Math.max(wanted, 0.02), 4));
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
  const after = svg.getBoundingClientRect();
  frame.scrollBy(after.x + ((x - before.x) * width) / before.width - x, after.y + ((y - before.y) * height) / before.height - y);
}

// The zoom, and the middle of the box's top edge as shares of the drawing's width and height.
function currentView() {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth } = frame;
  return { zoom: currentZoom(), across: (scrollLeft + clientWidth / 2) / scrollWidth, down: scrollTop / scrollHeight };
}

function showView({ zoom, across, down }) {
  zoomTo(zoom);
  frame.scrollTo(across * frame.scrollWidth - frame.clientWidth / 2, down * frame.scrollHeight);
}

// As much as can be read, from the drawing's start.
function openingView() {
  const whole = frame.firstChild.getBoundingClientRect();
  const start = byId("end-START")?.getBoundingClientRect() ?? whole;
  const least = frame.className === "moves" ? LEAST_ZOOM : 0;
  return { zoom: Math.min(Math.max(zoomToWidth(), least), 1), across: (start.x + start.width / 2 - whole.x) / whole.width, down: 0 };
}

const ZOOMS = {
  "+": () => zoomTo(currentZoom() * 1.25),
  "-": () => zoomTo(currentZoom() * 0.8),
  0: () => zoomTo(Math.min(zoomToWidth(), (parseFloat(getComputedStyle(frame).maxHeight) - 6) / naturalSize()[1], 1.5)),
};
[byId("zoom-in").onclick, byId("zoom-out").onclick, byId("zoom-fit").onclick] = [ZOOMS["+"], ZOOMS["-"], ZOOMS[0]];
frame.onkeydown = (event) => !event.ctrlKey && !event.metaKey && ZOOMS[event.key === "=" ? "+" : event.key]?.();

frame.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad comes as this too
  event.preventDefault();
  zoomTo(currentZoom() * Math.exp(-event.deltaY / 300), event.clientX, event.clientY);
}, { passive: false });

let [dragged, pinch] = [0, null];
frame.onpointerdown = () => (dragged = 0);
frame.onpointermove = (event) => {
  if (event.pointerType !== "mouse" || event.buttons !== 1) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  frame.scrollBy(-event.movementX, -event.movementY);
};
frame.onclick = (event) => dragged > DRAG && event.stopPropagation();

const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
frame.addEventListener("touchstart", ({ touches }) => (pinch = touches.length === 2 ? currentZoom() / spread(touches) : null));
frame.addEventListener("touchmove", (event) => {
  if (!pinch || event.touches.length !== 2) return;
  if (event.cancelable) event.preventDefault();
  const [a, b] = event.touches;
  zoomTo(pinch * spread(event.touches), (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
}, { passive: false });
