"""Each task's steps, from its articles and labels. A step gets its id here."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from more_itertools import map_reduce
from pydantic import BaseModel

from scriptgraph.compute import open_executor
from scriptgraph.corrections.overrides import Overrides, read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.labelled_videos import ground_labelled
from scriptgraph.inputs.files import read_stored
from scriptgraph.inputs.segments import label_key
from scriptgraph.networks.encoder import Embed, Encoder
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.records import Article, Library, Segment, Task
from scriptgraph.report.review_files import review_labels, review_library
from scriptgraph.steps.article_choice import Candidate, TitleIndex, choose_articles
from scriptgraph.steps.library import library_of_articles, library_of_procedures, library_of_steps
from scriptgraph.steps.task_labels import labelled_library
from scriptgraph.steps.wordings import simplify
from scriptgraph.storage.disk import write_json
from scriptgraph.text.instructions import clean
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.stages.common import write_for_review
from scriptgraph.workspace.tables import TaskLibrary, article_titles, read_table, write_table

_MOST_HINTED = 1_000  # tasks, since finding the nearest titles takes a look at every title


def _from_articles(
    task: str, articles: Sequence[Article], rewrites: Mapping[str, str], embed: Embed, params: Params
) -> Library:
    if own := [article for article in articles if article.own]:
        return library_of_procedures(task, own, params.library)
    return library_of_articles(task, articles, rewrites, embed, params.library) if articles else Library(task, ())


class _LabelIds(BaseModel):
    labels: dict[str, list[str]] = {}


def _label_ids(tasks: Sequence[Task]) -> dict[str, list[str]]:
    """More videos may change the labels' usual order, but a label that has an id keeps it."""
    earlier = read_stored(_LabelIds, "list of label ids", layout.LABEL_IDS).labels
    ids = {}
    for task in tasks:
        if keys := list(map(label_key, task.labels)):
            kept = [key for key in earlier.get(task.name, ()) if key in keys]
            ids[task.name] = list(dict.fromkeys(kept + keys))
    return ids


def _choose(
    tasks: Sequence[Task], index: TitleIndex, overrides: Overrides, embed: Embed, params: Params
) -> list[list[Candidate]]:
    """For each task, the articles that were considered."""
    embed([task_key(task.name) for task in tasks])  # together they take a fraction of the time, and are then cached
    candidates = []
    for task in progress(tasks, "articles"):
        override = overrides.of(task.name)
        choice = override.articles
        candidates.append(
            [] if override.steps else choose_articles(task, index, embed, params.library, choice.pin, choice.exclude)
        )
    return candidates


def run(params: Params) -> None:
    with open_executor(None) as executor:
        _write_libraries(Encoder(params.encoder, layout.cache, executor), params)


def _write_libraries(embed: Embed, params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    tasks = list(read_table(layout.TASKS, Task))
    index = TitleIndex(article_titles())
    candidates = _choose(tasks, index, overrides, embed, params)
    wanted = {candidate.title for found in candidates for candidate in found if not candidate.dropped}
    chosen = [article for article in read_table(layout.ARTICLES, Article) if article.title in wanted]
    articles = map_reduce(chosen, attrgetter("title"))
    lines = (clean(step) for part in chosen if not part.own for step in part.steps)
    rewrites = simplify(list(lines)) if params.library.simplify else {}
    segments = map_reduce(read_table(layout.LABELLED / "segments.parquet", Segment), lambda one: task_key(one.task))
    ids = _label_ids(tasks)

    def before_labels(task: str, found: list[Candidate]) -> TaskLibrary:
        if steps := overrides.of(task).steps:
            return TaskLibrary(library_of_steps(task, steps, params.library))
        parts = [part for candidate in found if not candidate.dropped for part in articles[candidate.title]]
        try:
            library = _from_articles(task, parts, rewrites, embed, params)
        except ScriptgraphError as error:
            return TaskLibrary(Library(task, ()), str(error))
        if library.steps:
            return TaskLibrary(library)
        is_hinted = index.titles and len(entries) < _MOST_HINTED
        hint = f" The nearest titles: {'; '.join(index.nearest(task))}." if is_hinted else ""
        return TaskLibrary(library, f"no article with steps.{hint} Pin one, or give the steps, in overrides.yaml")

    entries: list[TaskLibrary] = []
    of_libraries = ""
    of_labels = ""
    for task, found in zip(progress(tasks, "libraries"), candidates):
        entry = before_labels(task.name, found)
        problem = entry.problem
        if own := segments.get(task_key(task.name)):
            override = overrides.of(task.name)
            library, uses = labelled_library(
                task, entry.library, own, override.labels, override.videos.exclude, embed, params, ids[task.name]
            )
            entry = TaskLibrary(library, labelled=ground_labelled(task.name, uses, own))
            of_labels += review_labels(library, uses) + "\n"
        entries.append(entry)
        of_libraries += review_library(entry.library, found, rewrites, problem) + "\n"

    write_table(layout.LIBRARIES, TaskLibrary, entries)
    write_json(layout.LABEL_IDS, {"format": 1, "labels": ids})
    write_for_review({"libraries": of_libraries, "labels": of_labels or "No task has labelled videos.\n"})
    with_steps = sum(bool(entry.library.steps) for entry in entries)
    log.info("%d of %d tasks have steps; review them in %s", with_steps, len(entries), layout.REVIEW)
