from collections import defaultdict
from pathlib import Path

from scriptgraph.core.config import Params
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import write_text
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import Article, Library, Task
from scriptgraph.embedding.cache import Cache
from scriptgraph.embedding.encoder import Encoder
from scriptgraph.library.articles import TitleIndex, choose_articles
from scriptgraph.library.building import library_of_articles, library_of_steps
from scriptgraph.library.cleaning import clean
from scriptgraph.library.simplifying import simplify
from scriptgraph.report.review import review_library
from scriptgraph.sources.overrides import read_overrides
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import TaskLibrary, open_table, read_table, write_table
from scriptgraph.workspace.tasks import gather_tasks


def run(params: Params) -> None:
    overrides = read_overrides(layout.OVERRIDES)
    index = TitleIndex(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist())
    labelled = read_table(layout.LABELLED / "tasks.parquet", Task)
    tasks = gather_tasks(layout.Sources(Path(params.sources)).tasks, labelled, overrides, index.titles)
    embed = Encoder(params.encoder, Cache(layout.CACHE))
    candidates = {
        task.name: choose_articles(task, index, embed, params.library, overrides.of(task.name).articles)
        for task in progress(tasks, "articles")
        if not overrides.of(task.name).steps
    }
    wanted = {candidate.title for found in candidates.values() for candidate in found if not candidate.dropped}
    articles = defaultdict(list)
    for article in read_table(layout.ARTICLES, Article):
        if article.title in wanted:
            articles[article.title].append(article)
    lines = [clean(step) for parts in articles.values() for article in parts for step in article.steps]
    rewrites = simplify(lines, params.library.simplifier) if params.library.simplify else {}

    def build(task: Task) -> TaskLibrary:
        if steps := overrides.of(task.name).steps:
            return TaskLibrary(library_of_steps(task.name, steps, params.library))
        chosen = [
            part for candidate in candidates[task.name] if not candidate.dropped for part in articles[candidate.title]
        ]
        try:
            library = library_of_articles(task.name, chosen, rewrites, embed, params.library)
        except ScriptgraphError as error:
            return TaskLibrary(Library(task.name, ()), str(error))
        if library.steps:
            return TaskLibrary(library)
        nearest = f" The nearest titles: {'; '.join(index.nearest(task.name))}." if index.titles else ""
        return TaskLibrary(library, f"no article with steps.{nearest} Pin one, or give the steps, in overrides.yaml")

    built = [build(task) for task in progress(tasks, "libraries")]
    write_table(layout.LIBRARIES, TaskLibrary, built)
    reviews = (
        review_library(entry.library, candidates.get(entry.library.task, ()), rewrites, entry.problem)
        for entry in built
    )
    write_text(layout.REVIEW / "libraries.txt", "\n".join(reviews))
    for entry in built:
        if entry.problem:
            log.warning("%s: %s", entry.library.task, entry.problem)
    log.info("%d libraries; review them in %s", sum(not entry.problem for entry in built), layout.REVIEW)
