"""In a fresh clone, this makes the link through which every other stage depends on its code."""

from scriptgraph.core.config import Params
from scriptgraph.workspace import layout


def run(params: Params) -> None:
    layout.link_code()
