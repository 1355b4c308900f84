"""The document to hand over. The checklist's Markdown describes it, and the other formats are made from that."""

import html
import re
from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.outline import outline
from scriptgraph.graph.schema import GraphFile
from scriptgraph.procedure.tree import leaves
from scriptgraph.records import MAX_STEPS
from scriptgraph.text.words import printable

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True, "maxNesting": 2 * MAX_STEPS}).enable("table")
_STEP_WITH_ITS_REMARKS = re.compile(r"(?m)^(.*)\[ \] (.*)(?:\n +>.*)*")  # users' own brackets are escaped


class Document:
    """A graph's checklist with its pictures, for a file in the `folder`, from which the links to recordings lead."""

    def __init__(self, graph: GraphFile, folder: Path = Path()) -> None:
        self._title = printable(graph.task)
        self._pictures: dict[str, str] = {}  # by label; parsing their addresses with the text would take seconds
        steps = iter(leaves(outline(graph)))

        def with_picture(item: re.Match[str]) -> str:
            step = graph.steps[next(steps)]
            if not step.still:
                return item[0]
            label = f"STILL {step.id}"
            self._pictures[label] = f"data:image/jpeg;base64,{step.still.jpeg}"
            return f"{item[0]}\n{' ' * len(item[1])}> ![{item[2]}][{label}]"

        self._text = _STEP_WITH_ITS_REMARKS.sub(with_picture, to_checklist(graph, folder))

    def _tokens(self, tick_box: str) -> list[Token]:
        references = {label: {"href": address, "title": ""} for label, address in self._pictures.items()}
        return _MARKDOWN.parse(self._text.replace("[ ] ", tick_box), {"references": references})

    def md(self) -> str:
        return self._text + "".join(f"\n[{label}]: {address}\n" for label, address in self._pictures.items())

    def html(self) -> str:
        body = _MARKDOWN.renderer.render(self._tokens("☐ "), _MARKDOWN.options, {})
        frame = files("scriptgraph.graph").joinpath("document.html").read_text(encoding="utf-8")
        return frame.replace("<!--BODY-->", body).replace("<!--TITLE-->", html.escape(self._title))

    def docx(self) -> bytes:
        from scriptgraph.graph.word import to_word

        return to_word(SyntaxTreeNode(self._tokens("")), self._title)
