from pathlib import Path

from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.params import Params
from scriptgraph.progress import log, progress
from scriptgraph.records import Article
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import write_table


def run(params: Params) -> None:
    skipped = Skipped()
    articles = read_articles(Path(params.sources, "articles"), skipped)
    log.info("%d article lists", write_table(layout.ARTICLES, Article, progress(articles, "articles")))
    skipped.report()
