"""Procedures in Markdown: the first heading names the task, and each list of steps is a method or part."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from scriptgraph.core.records import Article
from scriptgraph.sources.text import Skipped, read_text

_NOT_STEPS = re.compile(
    r"ingredient|you.{0,6} need|tools|materials|supplies|equipment|tips|notes|see also|references", re.I
)
_STEP_HEADING = re.compile(r"(?:step\s*\d+\s*[.:)–-]?|\d+[.)])\s+(.+)", re.I)


def _text(block: SyntaxTreeNode) -> str:
    kept = {"text": None, "code_inline": None, "html_inline": None, "softbreak": " ", "hardbreak": " "}
    text = "".join(kept[node.type] or node.content for node in block.walk() if node.type in kept)
    return re.sub(r"^\[[ xX]\]\s*", "", text.strip())


def read_markdown(path: Path, skipped: Skipped) -> Iterator[Article]:
    text = read_text(path).replace("\xa0", " ")  # pasted from a page; CommonMark would see no list item
    front, body = re.match(r"(?:---\n(.*?)\n---\n)?(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    named = re.search(r"^title:\s*[\"']?(.+?)[\"']?\s*$", front or "", re.MULTILINE | re.I)
    title, part = named[1] if named else "", ""
    lists: dict[str, dict[str, list[str]]] = {"ordered_list": {}, "heading": {}, "bullet_list": {}}
    for block in SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).parse(body)).children:
        if block.type == "heading":
            if step := _STEP_HEADING.fullmatch(_text(block)):
                lists["heading"].setdefault(part, []).append(step[1])
            elif block.tag == "h1" and not title:
                title = _text(block)
            else:
                part = _text(block)
        elif block.type in lists and _NOT_STEPS.search(part):
            skipped.add("list of supplies or tips", f"{path}, under {part!r}")
        elif block.type in lists:
            lists[block.type].setdefault(part, []).extend(
                _text(item.children[0]) for item in block.children if item.children
            )
    methods = lists["heading"] or lists["ordered_list"] or lists["bullet_list"]
    if not methods:
        skipped.add("Markdown file without a list of steps", path)
    elif lists["bullet_list"] and methods is not lists["bullet_list"]:
        skipped.add("bulleted list beside numbered steps", path)
    for heading, steps in methods.items():
        yield Article(title or re.sub(r"[-_]+", " ", path.stem), heading, tuple(steps))
