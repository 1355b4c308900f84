// Making elements and words. Strings become text nodes, so users' text is never read as markup.
let editor = null; // in `scriptgraph review`, editing.js fills this in
const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const INK = "#334155";
const FONT = "Helvetica, Arial, sans-serif";
const picture = (width, height, ...children) =>
  shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 13, fill: INK }, ...children);
const moved = (x, y, element) => shape("g", { transform: `translate(${x} ${y})` }, element);

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const quiet = (text) => make("span", { className: "quiet" }, text);
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

const ruler = make("canvas", {}).getContext("2d");

function textWidth(text, size = 13) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function wrapped(text, width, size = 13) {
  const lines = [""];
  for (const word of text.match(/\S{1,16}\s*/gu) || []) {
    if (lines.at(-1) && textWidth((lines.at(-1) + word).trimEnd(), size) > width) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines;
}

function makeChoosable(element, label, choice) {
  (element.querySelector("title") || element.appendChild(shape("title", {}))).textContent = label;
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", "0");
  element.dataset.choice = choice;
  return element;
}

function choiceButton(text, choice) {
  const button = make("button", {}, text);
  button.dataset.choice = choice;
  return button;
}

const STATUS_NAMES = { required: "Required", optional: "Optional", unconfirmed: "Not confirmed" };
const stillOf = ({ still, text }) => (still ? make("img", { src: `data:image/jpeg;base64,${still.jpeg}`, alt: text }) : "");
const leavesOf = (part) => (typeof part === "number" ? [part] : part.parts.flatMap(leavesOf));
const titleOf = (video) => video.title || video.video_id;
const byName = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" }).compare;
