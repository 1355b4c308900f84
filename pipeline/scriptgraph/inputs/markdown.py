"""Procedures in Markdown. A top heading names a task, and each list of steps under it is a method or part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import Skipped, read_text
from scriptgraph.records import Article
from scriptgraph.text.instructions import WARNING_HEADING, heading_kind
from scriptgraph.text.words import one_line

_NUMBERED = re.compile(r"(?:(?P<step>step)\s*\d+\s*[.:)–—-]?|\d+(?:\.\d+)*[.)])\s+(?P<text>.+)", re.I)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_LISTS = ("ordered_list", "bullet_list")
_OBSIDIAN = (  # each mark, and what a reader sees of it
    (r"!\[\[[^\[\]]*\]\]|\s\^[A-Za-z][\w-]*$", ""),  # an embedded file, a block's id
    (r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]", r"\1"),  # a link
    (r"==(?=\S)([^=]+)(?<=\S)==", r"\1"),  # a highlight
    (r"^\[!(\w+)\][+-]?", r"\1:"),  # a callout, such as a warning
)
_CLOSINGS = {"<!--": "-->", "%%": "%%", "```": "```"}
_OPENING = re.compile(r"```|(?<![`\d])(?:<!--|%%)")
_PARAGRAPH = 7  # the level of a line such as `Ingredients:`, below every heading
_MAX_NESTING = 100


@dataclass
class _Section:
    level: int
    heading: str
    parent: "_Section | None"
    lists: list[SyntaxTreeNode] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return found["text"] if (found := _NUMBERED.fullmatch(self.heading)) else self.heading

    @property
    def is_called_step(self) -> bool:
        return bool((found := _NUMBERED.fullmatch(self.heading)) and found["step"])

    def holds(self, ordered: bool) -> str:
        """`steps`, `warnings`, `asides`, or nothing if no heading says."""
        own = "steps" if self.is_called_step else heading_kind(self.name, ordered)
        return own or (self.parent.holds(ordered) if self.parent else "")


def _without_obsidians_marks(text: str) -> str:
    for mark, shown in _OBSIDIAN:
        text = re.sub(mark, shown, text)
    return text


def _text(block: SyntaxTreeNode) -> str:
    kept = {"text": None, "code_inline": None, "softbreak": " ", "hardbreak": " ", "fence": None, "code_block": None}
    parts = (
        _without_obsidians_marks(node.content) if node.type == "text" else kept[node.type] or node.content
        for node in block.walk()
        if node.type in kept
    )
    return one_line("".join(parts))


def _own_text(item: SyntaxTreeNode) -> str:
    return " ".join(_text(block) for block in item.children if block.type not in (*_LISTS, "blockquote"))


def _are_steps(inner: SyntaxTreeNode) -> bool:
    """Bullets under a step are steps if they read like sentences. `flour` and `2 eggs` are part of the step."""
    texts = list(map(_own_text, inner.children))
    like_sentences = all(_CHECKBOX.match(text) or re.match(r"[^\W\da-z]\S* \S", text) for text in texts)
    return inner.type == "ordered_list" or like_sentences


def _steps(block: SyntaxTreeNode) -> Iterator[str]:
    for item in block.children:
        lists = [child for child in item.children if child.type in _LISTS]
        nested = [step for inner in lists if _are_steps(inner) for step in _steps(inner)]
        details = "; ".join(detail for inner in lists if not _are_steps(inner) for detail in _steps(inner))
        text = _CHECKBOX.sub("", _own_text(item))
        if details:
            text = f"{text.rstrip(':.')}: {details}"
        # `Make the base:` only heads its steps, unless it also gives a time or an amount.
        if text and not (nested and text.endswith(":") and not re.search(r"\d", text)):
            yield re.sub(r"(?<!\.)\.$", "", text) or text
        yield from nested


def as_list_items(text: str) -> str:
    """`3.Add the salt` and `• Stir` as Markdown's lists. `3.5 cups` is none."""
    text = re.sub(r"(?m)^([ \t]*)[•◦▪‣●·][ \t]*(?=\S)", r"\1- ", text)
    return re.sub(r"(?m)^([ \t]*\d{1,3}[.)])(?=[^\W\d_]|[*\"“(\[])", r"\1 ", text)


def _without_comments(body: str) -> str:
    """HTML's and Obsidian's, which may hold lists. One that is never closed, or stands in code, is text."""
    kept = []
    at = 0
    unclosed = set()
    while opening := _OPENING.search(body, at):
        closing = _CLOSINGS[mark := opening[0]]
        if (end := -1 if mark in unclosed else body.find(closing, opening.end())) < 0:
            unclosed.add(mark)
            kept.append(body[at : (at := opening.end())])
        else:
            kept.append(body[at : end + len(closing) if mark == "```" else opening.start()])
            at = end + len(closing)
    return "".join([*kept, body[at:]])


def _blocks(body: str, path: Path) -> list[SyntaxTreeNode]:
    body = as_list_items(_without_comments(body))
    # CommonMark lets only `1.` start a list straight after a line of text, but people number on.
    body = re.sub(r"(?m)^(?=[ \t]*\d{1,3}[.)][ \t]+\S)", "\n", body)
    tokens = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING + 2}).enable("table").parse(body)
    if any(token.level >= _MAX_NESTING for token in tokens):
        raise ScriptgraphError(f"{path}: lists nested over the limit of {_MAX_NESTING // 2} deep. Flatten them.")
    return SyntaxTreeNode(tokens).children


def _documents(blocks: list[SyntaxTreeNode], title: str) -> list[tuple[str, list[_Section]]]:
    """Each title, with its sections. `title` is the front matter's, which stands for the first."""
    documents = [(title, [_Section(0, "", None)])]
    for block in blocks:
        (title, sections) = documents[-1]
        text = _text(block)
        label = _Section(int(block.tag[1]) if block.type == "heading" else _PARAGRAPH, text.rstrip(":"), None)
        is_a_label = len(label.name.split()) < 5 and label.holds(False) and not re.search(r"[.:]", label.name)
        if label.level == 1 and not (label.holds(False) and len(text.split()) < 4) and label.name == label.heading:
            if any(section.lists or section.level for section in sections) and title:
                documents.append((text, [_Section(0, "", None)]))
            else:
                documents[-1] = title or text, [*sections, _Section(0, "", None)]
        elif block.type == "heading" or (block.type == "paragraph" and is_a_label):
            label.parent = sections[-1]
            while label.parent.parent and label.parent.level >= label.level:
                label.parent = label.parent.parent
            sections.append(label)
        elif block.type in _LISTS:
            sections[-1].lists.append(block)
        elif WARNING_HEADING.match(text) or sections[-1].holds(False) == "warnings":
            sections[-1].warnings.append(text)
    return documents


def _parts(sections: list[_Section], path: Path, skipped: Skipped) -> tuple[dict[str, list[str]], list[str]]:
    """The steps under each heading, and the warnings."""
    warnings = [warning for section in sections for warning in section.warnings]
    lists = [(section, block.type == "ordered_list") for section in sections for block in section.lists]
    numbered = any(ordered and section.holds(ordered) in ("steps", "") for section, ordered in lists)
    named = any(section.holds(ordered) == "steps" for section, ordered in lists)
    headed = [section for section in sections if section.is_called_step]
    if not (numbered or named or headed):
        headed = [section for section in sections if section.name != section.heading and not section.holds(False)]

    parts: dict[str, list[str]] = {}
    for section in sections:
        steps: list[str] = []
        for block in section.lists:
            ordered = block.type == "ordered_list"
            holds = section.holds(block.type == "ordered_list")
            ticked = all(_CHECKBOX.match(_own_text(item)) for item in block.children)
            alone = not any(other.type == "ordered_list" for other in section.lists) and not headed
            if holds == "warnings":
                warnings += _steps(block)
            elif holds == "asides":
                skipped.add("list of supplies or tips", f"{path}, under {section.heading!r}")
            elif ordered or ticked or (alone and (holds or not (numbered or named))):
                steps += _steps(block)
                quotes = (_text(node) for node in block.walk() if node.type == "blockquote")
                warnings += filter(WARNING_HEADING.match, quotes)
            else:
                skipped.add("bulleted list beside numbered steps", f"{path}, under {section.heading!r}")
        if any(section is other for other in headed):
            parts.setdefault(section.parent.heading if section.parent else "", []).extend(steps or [section.name])
        elif steps:
            parts.setdefault(section.heading, []).extend(steps)
        elif section.name != section.heading and not section.lists:
            skipped.add("numbered heading without a list", f"{path}, {section.heading!r}")
    return parts, warnings


def read_markdown(path: Path, skipped: Skipped) -> Iterator[Article]:
    text = read_text(path).replace("\xa0", " ")  # pasted from a page; CommonMark would see no list item
    front, body = re.match(r"(?:---\n(.*?)\n---\n)?(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    named = re.search(r"^title:\s*[\"']?(.+?)[\"']?\s*$", front or "", re.MULTILINE | re.I)
    for title, sections in _documents(_blocks(body, path), named[1] if named else ""):
        parts, warnings = _parts(sections, path, skipped)
        if not parts:
            skipped.add("Markdown without a list of steps", f"{path}, under {title!r}" if title else path)
        for heading, steps in parts.items():
            yield Article(title or re.sub(r"[-_]+", " ", path.stem), heading, tuple(steps), True, tuple(warnings))
