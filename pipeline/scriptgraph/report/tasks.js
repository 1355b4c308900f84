// The list of tasks, its search, and the overview.
const tasks = JSON.parse(byId("data").textContent).sort((a, b) => Boolean(a.problem) - Boolean(b.problem) || byName(a.task, b.task));
const hashOf = (task) => `#${encodeURIComponent(task.task)}`;
const links = tasks.map((task) => make("a", { href: hashOf(task), tabIndex: -1 }, task.task));
const visibleLinks = () => links.filter((link) => !link.parentElement.hidden);

const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/['’\p{M}]/gu, "");
const wordsIn = (text) => plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];
const slugOf = (text) => wordsIn(text).join("");
const searched = tasks.map((task) => plain(task.task));
const SMALL = new Set(["how", "to", "do", "i", "a", "an", "the", "your", "my", "of", "in", "on", "and", "with"]);

// The words that tell, without their endings.
function searchTerms(text) {
  const telling = wordsIn(text).filter((word) => !SMALL.has(word));
  return (telling.length ? telling : wordsIn(text)).map((word) => word.replace(/(?<=...)(ies|ing|es|s)$/, ""));
}

function search() {
  const wanted = searchTerms(byId("search").value);
  links.forEach((link, place) => (link.parentElement.hidden = rows[place].hidden = !wanted.every((word) => searched[place].includes(word))));
  const visible = visibleLinks();
  // The list is one stop for Tab; the arrow keys move within it.
  links.forEach((link) => (link.tabIndex = link === visible[0] ? 0 : -1));
  byId("count").textContent = `${visible.length} of ${counted(tasks.length, "task")}`;
  document.querySelector("nav").classList.toggle("searching", wanted.length > 0);
}

const COLUMNS = { Task: (task) => task.task, Videos: (task) => task.videos, Steps: (task) => task.steps, "To review": (task) => task.review.length };
const rows = tasks.map(() => make("tr", {}));

// In the list and in the overview. In review, a task's entry changes.
function showCounts(entry, place = tasks.findIndex((task) => task.task === entry.task)) {
  const task = Object.assign(tasks[place], entry);
  links[place].replaceChildren(task.task, quiet(task.problem ? "no graph" : counted(task.videos, "video")));
  const cells = [make("a", { href: hashOf(task) }, task.task), task.videos, task.steps, make("ul", { className: "quiet" }, ...task.review.map((line) => make("li", {}, line)))];
  rows[place].replaceChildren(...cells.map((cell) => make("td", {}, cell)));
}

// A column's heading sorts by it: names upwards and numbers downwards, and then the other way.
function overview() {
  const body = make("tbody", {}, ...rows);
  const headings = Object.entries(COLUMNS).map(([name, value]) => {
    const sort = () => {
      const downwards = heading.ariaSort ? heading.ariaSort === "ascending" : name !== "Task";
      for (const other of headings) other.ariaSort = other === heading ? (downwards ? "descending" : "ascending") : null;
      const places = [...tasks.keys()].sort((a, b) => (downwards ? -1 : 1) * byName(value(tasks[a]), value(tasks[b])));
      for (const place of places) body.append(rows[place]);
    };
    const heading = make("th", {}, make("button", { onclick: sort }, name));
    return heading;
  });
  return make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body);
}

document.querySelector("nav").onkeydown = (event) => {
  const visible = visibleLinks();
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && event.target === byId("search")) visible[0]?.click();
  if (!move) return;
  event.preventDefault();
  (visible[visible.indexOf(event.target) + move] || byId("search")).focus();
};
tasks.forEach((task, place) => showCounts(task, place));
for (const link of links) byId("tasks").append(make("li", {}, link));
byId("search").oninput = search;
search();
byId("search").onfocus = () => byId("search").select();
