from pathlib import Path

from scriptgraph.core.config import Params
from scriptgraph.core.progress import log, progress
from scriptgraph.core.records import Article
from scriptgraph.sources.articles import read_articles
from scriptgraph.sources.text import Skipped
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import write_table


def run(params: Params) -> None:
    skipped = Skipped()
    articles = read_articles(layout.Sources(Path(params.sources)).folders["articles"], skipped)
    log.info("%d article lists", write_table(layout.ARTICLES, Article, progress(articles, "articles")))
    skipped.report()
