// The list of tasks, its search, and the overview.
const tasks = JSON.parse(byId("data").textContent);
const hashOf = (task) => `#${encodeURIComponent(task.task)}`;
const links = tasks.map((task) => make("a", { href: hashOf(task), tabIndex: -1 }, task.task, quiet(task.problem ? "no graph" : task.videos)));
const visibleLinks = () => links.filter((link) => !link.parentElement.hidden);

const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/['’\p{M}]/gu, "");
const searched = tasks.map((task) => plain(task.task));
const SMALL = new Set(["how", "to", "do", "i", "a", "an", "the", "your", "my"]);

function search() {
  const typed = plain(byId("search").value).split(/\s+/).filter(Boolean);
  const telling = typed.filter((word) => !SMALL.has(word));
  const wanted = (telling.length ? telling : typed).map((word) => word.replace(/(?<=...)(ies|ing|es|s)$/, ""));
  links.forEach((link, place) => (link.parentElement.hidden = !wanted.every((word) => searched[place].includes(word))));
  const visible = visibleLinks();
  // The list is one stop for Tab; the arrow keys move within it.
  links.forEach((link) => (link.tabIndex = link === visible[0] ? 0 : -1));
  byId("count").textContent = `${visible.length} of ${counted(tasks.length, "task")}`;
  document.querySelector("nav").classList.toggle("searching", typed.length > 0);
}

function overview() {
  const row = (tag, ...cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const rows = tasks.map((task) =>
    row("td", make("a", { href: hashOf(task) }, task.task), task.videos, task.steps, quiet(task.review.join(" "))),
  );
  return make("table", {}, row("th", "Task", "Videos", "Steps", "To review"), ...rows);
}

document.querySelector("nav").onkeydown = (event) => {
  const visible = visibleLinks();
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && event.target === byId("search")) visible[0]?.click();
  if (!move) return;
  event.preventDefault();
  (visible[visible.indexOf(event.target) + move] || byId("search")).focus();
};
for (const link of links) byId("tasks").append(make("li", {}, link));
byId("search").oninput = search;
search();
byId("search").onfocus = () => byId("search").select();
