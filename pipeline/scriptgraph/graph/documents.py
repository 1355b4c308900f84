"""The document to hand over. The checklist's Markdown describes it, and the other formats are made from that."""

import html
from importlib.resources import files

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from scriptgraph.records import MAX_STEPS
from scriptgraph.text.words import printable

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True, "maxNesting": 2 * MAX_STEPS}).enable("table")
_BOX = "[ ] "  # in a checklist, users' own brackets are escaped


def _to_html(checklist: str, title: str) -> bytes:
    body = _MARKDOWN.render(checklist.replace(_BOX, "☐ "))
    frame = files("scriptgraph.graph").joinpath("document.html").read_text(encoding="utf-8")
    return frame.replace("<!--BODY-->", body).replace("<!--TITLE-->", html.escape(printable(title))).encode()


def _to_docx(checklist: str, title: str) -> bytes:
    from scriptgraph.graph.word import to_word

    return to_word(SyntaxTreeNode(_MARKDOWN.parse(checklist.replace(_BOX, ""))), printable(title))


# By suffix: the file, from the checklist and its title.
DOCUMENTS = {"docx": _to_docx, "md": lambda checklist, _: checklist.encode(), "html": _to_html}
