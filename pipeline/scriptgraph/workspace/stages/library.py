from collections.abc import Mapping, Sequence
from operator import attrgetter

from more_itertools import map_reduce
from pydantic import BaseModel

from scriptgraph.corrections.overrides import Override, read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_json, stored
from scriptgraph.inputs.segments import label_key
from scriptgraph.networks.encoder import Embed, Encoder
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.reader.label_matches import match_labels
from scriptgraph.records import Article, Library, Segment, Task
from scriptgraph.report.review_files import review_library
from scriptgraph.steps.article_choice import TitleIndex, choose_articles
from scriptgraph.steps.labels import with_labels
from scriptgraph.steps.library import library_of_articles, library_of_procedures, library_of_steps, with_hazards
from scriptgraph.steps.wordings import simplify
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_json, write_text
from scriptgraph.text.instructions import clean
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.grounded import read_segments
from scriptgraph.workspace.tables import TaskLibrary, open_table, read_table, write_table


def _from_articles(
    task: str, articles: Sequence[Article], rewrites: Mapping[str, str], index: TitleIndex, embed: Embed, params: Params
) -> TaskLibrary:
    try:
        if own := [article for article in articles if article.own]:
            library = library_of_procedures(task, own, params.library)
        else:
            library = library_of_articles(task, articles, rewrites, embed, params.library)
    except ScriptgraphError as error:
        return TaskLibrary(Library(task, ()), str(error))
    if library.steps:
        return TaskLibrary(library)
    nearest = f" The nearest titles: {'; '.join(index.nearest(task))}." if index.titles else ""
    return TaskLibrary(library, f"no article with steps.{nearest} Pin one, or give the steps, in overrides.yaml")


class _LabelIds(BaseModel):
    labels: dict[str, list[str]]


def _label_ids(tasks: Sequence[Task]) -> dict[str, list[str]]:
    """More videos may change the labels' usual order, but a label that has an id keeps it."""
    path = layout.LABEL_IDS
    ids = {}
    earlier = stored(_LabelIds, "list of label ids", read_json(path), path).labels if path.exists() else {}
    for task in tasks:
        if keys := list(map(label_key, task.labels)):
            ids[task.name] = list(dict.fromkeys([*(key for key in earlier.get(task.name, ()) if key in keys), *keys]))
    return ids


def _labelled(
    task: Task,
    article: Library,
    segments: list[Segment],
    override: Override,
    ids: list[str],
    embed: Embed,
    params: Params,
) -> TaskLibrary:
    remaps = {label_key(label): text or label for label, text in override.labels.items()}
    if unknown := remaps.keys() - set(ids):
        raise ScriptgraphError(
            f"overrides.yaml, {task.name}: there is no label {min(unknown)!r}. There are: {', '.join(task.labels)}."
        )
    used = [segment for segment in segments if segment.video_id not in override.videos.exclude]
    matches = match_labels(task.labels, article, embed, params.labels)
    library, uses = with_labels(article, matches, used, remaps, ids, params.labels.method == "paper")
    return TaskLibrary(with_hazards(library, params.library), "", tuple(uses))


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    tasks = list(read_table(layout.TASKS, Task))
    index = TitleIndex(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist())
    embed = Encoder(params.encoder, Cache(layout.CACHE))
    segments = read_segments()
    ids = _label_ids(tasks)
    candidates = {
        task.name: choose_articles(task, index, embed, params.library, overrides.of(task.name).articles)
        for task in progress(tasks, "articles")
        if not overrides.of(task.name).steps
    }
    wanted = {candidate.title for found in candidates.values() for candidate in found if not candidate.dropped}
    chosen = (article for article in read_table(layout.ARTICLES, Article) if article.title in wanted)
    articles = map_reduce(chosen, attrgetter("title"))
    lines = [clean(step) for parts in articles.values() for part in parts if not part.own for step in part.steps]
    rewrites = simplify(lines, params.library.simplifier) if params.library.simplify else {}

    def build(task: Task) -> TaskLibrary:
        override = overrides.of(task.name)
        if override.steps:
            entry = TaskLibrary(library_of_steps(task.name, override.steps, params.library))
        else:
            chosen = [part for found in candidates[task.name] if not found.dropped for part in articles[found.title]]
            entry = _from_articles(task.name, chosen, rewrites, index, embed, params)
        if labelled := segments.get(task_key(task.name)):
            return _labelled(task, entry.library, labelled, override, ids[task.name], embed, params)
        return entry

    built = [build(task) for task in progress(tasks, "libraries")]
    write_table(layout.LIBRARIES, TaskLibrary, built)
    write_json(layout.LABEL_IDS, {"format": 1, "labels": ids})
    reviews = (
        review_library(entry.library, candidates.get(entry.library.task, ()), rewrites, entry.problem)
        for entry in built
    )
    write_text(layout.REVIEW / "libraries.txt", "\n".join(reviews))
    for entry in built:
        if entry.problem:
            log.info("%s: %s. Steps will be sought in its videos.", entry.library.task, entry.problem)
    log.info("%d libraries; review them in %s", sum(not entry.problem for entry in built), layout.REVIEW)
