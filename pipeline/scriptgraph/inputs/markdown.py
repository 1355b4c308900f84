"""Procedures in Markdown and Word. A top heading names a task, and each list of steps under it is a method or part."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import regex
from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.attrs import attrs_plugin

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.documents import read_document
from scriptgraph.inputs.files import Skipped, as_text, suffix_of
from scriptgraph.records import Article
from scriptgraph.text.headings import SECTION_NAME, WARNING_HEADING, heading_kind
from scriptgraph.text.words import one_line

_TAGS = (
    "a|aside|b|big|blockquote|br|center|code|col|colgroup|del|details|div|em|figure|figcaption|font|h[1-6]|hr|i|img"
    "|ins|kbd|li|mark|ol|p|pre|s|small|span|strike|strong|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul"
)
_CODE = r"```(?s:.*?)```|`[^`\n]+`"
# What editors and people write, and the same in CommonMark. They apply in this order, and not inside code.
_DIALECTS = {
    r"\A---\n(?s:.*?)\n---\n": "",  # front matter
    r"<!--(?s:(?!<!--).)*?-->|(?<!\d)%%(?s:.*?)%%": "",  # comments
    rf"(?<!\\)<(?!(?i:/?(?:{_TAGS})[ />]|https?:))": "&lt;",  # `Press <Enter>` holds no tag
    r"\xa0|<br ?/?>": " ",
    r"</?(?:div|details)\b[^<>]*>": "\n",
    r"!\[\[[^\[\]]*\]\]| \^[A-Za-z][\w-]*$": "",  # Obsidian's embedded files and block ids
    r"^[ \t]*(?:[-*+]|\d+[.)]) [\d. ]*(?:\[.*\]\(#[^)]*\)|\[\[#.*\]\]) *$": "",  # a line of the contents
    r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]": r"\1",  # Obsidian's links
    r"==(?=[^\s=])([^=\n]+)(?<=\S)==": r"\1",  # highlights
    r"\[!(\w+)\][+-]?": r"\1:",  # callouts of Obsidian and GitHub
    r"^([ \t]*):::+ ?\{?\.?(\w+).*\n((?s:(?!:::).)*?)\s*:::+ *$": r"\n\1<aside>\n\n\1\2:\n\3\n\n\1</aside>\n",
    r"^([ \t]+)(?=[^\w\s>]{0,3} ?(?i:note|tip|hint|warning|caution|danger|important)\**[:!])": r"\1> ",  # typed ones
    r'^=== "(.*)"$': r"- \1:",  # MkDocs' tabs
    r"^([ \t]*)[•◦▪‣●·][ \t]*": r"\1- ",
    r"^([ \t]*)\*\*(\d+)\\?[.)] (?=\w)": r"\1\2. **",
    r"^([ \t]*)(\**)\(?(\d{1,3})\\?[.)]\2(?=[ \t\p{L}*\"“(\[])[ \t]?": r"\1\3. ",  # `1\.`, `**1.**`, `(1)`, `3.Add`
    r"^([ \t]*)\**\d+(?:\\?\.\d+)+\\?[.)]?\**[ \t]+(?=\**\p{Lu})": r"\g<1>1. ",  # `3.1 Open`, but not `3.5 cups`
    rf"^\**\d+\.[ \t]+\**({SECTION_NAME}):?\**$": r"## \1",
    r"^(?=\**(?i:step) \d+\**[.:) –—-].*\p{L})": "###### ",
    r" (?=\d{1,3}[.)] \p{Lu})(?<=^\d+\. .*[.!;] )| (?=\d{1,3}\) \p{Lu})(?<=^\d+\. [^(\n]+)": "\n",  # run-in steps
    r"^[ \t]{0,3}\(?(?:[a-z]|[ivx]{2,4})\\?[.)][ \t]|^[ \t]{1,3}[A-Z][.)][ \t]": "    1. ",  # lettered steps
    r"^([ \t]{4,})\(?(?:[a-zA-Z]|[ivx]{2,4})\\?[.)][ \t]": r"\g<1>1. ",
    # CommonMark lets only `1.` start a list straight after a line of text, but people number on.
    r"^(?=[ \t]*\d{1,3}[.)][ \t]+\S)": "\n",
}
_LISTS = ("ol", "ul")
_NUMBER = r"(?i)^(?:step\s*\d+\s*[.:)–—-]?|\d+(?:\.\d+)*[.)]|\d+\.\d+)\s+(?=\S)"
_CHECKBOX = r"^(?:\[[ xX]\](?: |$)|[☐☑☒] ?)"
_STEP_COLUMNS = ("action|instruction|what to do", "step|task|procedure|activity", "description|detail")  # best first
_LEVELS = {tag: level for level, tag in enumerate("h1 h2 h3 h4 h5 h6 p".split(), 1)}
_MAX_NESTING = 50
# The parser drops what is nested past its own limit. People indent lists freely, so an indent never marks code.
_PARSER = MarkdownIt("js-default", {"html": True, "maxNesting": 3 * _MAX_NESTING}).disable("code")
_PARSER.use(admon_plugin).use(attrs_plugin, spans=True)


@dataclass(eq=False)
class _Section:
    level: int = 0
    heading: str = ""
    parent: Any = None
    lists: list[Tag] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return re.sub(_NUMBER, "", self.heading)

    @property
    def is_numbered(self) -> bool:
        return self.name != self.heading

    @property
    def is_called_step(self) -> bool:
        return self.is_numbered and self.heading[0].isalpha()

    def holds(self, ordered: bool = False) -> Any:
        """`steps`, `warnings`, `needs`, `asides`, or nothing if no heading says."""
        own = "steps" if self.is_called_step else heading_kind(self.name, ordered)
        return own or (self.parent and self.parent.holds(ordered))


def _page(text: str, path: Path) -> Tag:
    """What a reader sees of it, without pictures and without what is struck out."""
    for pattern, plain in _DIALECTS.items():
        text = regex.sub(f"(?m)(?:{_CODE})(*SKIP)(*FAIL)|{pattern}", plain, text)
    page = BeautifulSoup(_PARSER.render(text), "html.parser")
    if page.select("li > * > " * _MAX_NESTING + "li"):
        raise ScriptgraphError(f"{path}: lists nested over the limit of {_MAX_NESTING} deep. Flatten them.")
    for hidden in page.select("s, del, strike, figure"):
        hidden.extract()
    return page


def _own_text(item: Any) -> str:
    return re.sub(r" (?=[.,;:](?: |$))", "", one_line("".join(part.text for part in item if part.name not in _LISTS)))


def _are_steps(inner: Tag) -> bool:
    """Bullets under a step are steps if they read like sentences. `flour` and `2 eggs` are part of the step."""
    return inner.name == "ol" or _all_open_with(rf"{_CHECKBOX}|[^\W\da-z]\S* \S", inner)


def _all_open_with(pattern: str, block: Tag) -> bool:
    return all(re.match(pattern, _own_text(item)) for item in block("li", recursive=False))


def _steps(block: Tag) -> Iterator[str]:
    for item in block("li", recursive=False):
        nested = list[str]()
        details = list[str]()
        for inner in item(_LISTS, recursive=False):
            (nested if _are_steps(inner) else details).extend(_steps(inner))
        text = re.sub(_CHECKBOX, "", _own_text(item))
        if details:
            text = f"{text.rstrip(':.')}: {'; '.join(details)}"
        # `Make the base:` only heads its steps, unless it also gives a time or an amount.
        if text.strip(".") and not (nested and re.fullmatch(r"\D*:", text)):
            yield re.sub(r"(?<!\.)\.$", "", text)
        yield from nested


def _as_list(table: Tag, holds: str) -> Tag:
    """The cells of its column of steps or, under a heading such as `Tools`, its rows."""
    rows = [row for row in table("tr") if row.text.strip() and not row.select("[colspan]")]
    columns = list(zip(*(row(("th", "td")) for row in rows)))
    wordy = [cells for cells in columns if any(re.search(r"(?i)\b(?!step)[^\W\d]", one.text) for one in cells[1:])]
    listed = Tag(name="ol" if holds == "steps" or wordy != columns else "ul")
    if holds in ("needs", "warnings"):
        listed.extend(rows[1:])
    elif wordy and (holds == "steps" or re.search(r"(?i)step|action|instruction|to do", rows[0].text)):
        named = (cells for name in _STEP_COLUMNS for cells in wordy if re.search(name, cells[0].text.lower()))
        listed.extend(next(named, wordy[0])[1:])
    for item in listed(recursive=False):
        item.name = "li"
    return listed


def _documents(page: Tag, title: str, has_one_task: bool) -> Iterator[tuple[str, list[_Section]]]:
    """Each title, with its sections. `title` is the front matter's, which stands for the first."""
    sections = [_Section()]
    for block in page(recursive=False):
        text = _own_text(block)
        last = sections[-1]
        new = _Section(_LEVELS.get(block.name, 0), text.rstrip(":"))
        # A line such as `Ingredients:` names a section, and is no title.
        is_a_label = new.holds() and re.fullmatch(r"(?:[^ .:]+ ){0,3}[^ .:]+", new.name)
        is_begun = last.lists or last.level
        if new.level == 1 and not (is_a_label or new.is_numbered or (has_one_task and (title or is_begun))):
            if is_begun and title:
                yield title, sections
                sections = []
                title = ""
            title = title or text
            sections.append(_Section())
        elif new.level and (block.name != "p" or is_a_label):
            new.parent = last
            while new.parent.level >= new.level:
                new.parent = new.parent.parent
            sections.append(new)
        elif block.name in (*_LISTS, "table"):
            callouts = [_own_text(callout.extract()) for callout in block.select("blockquote, aside, .admonition")]
            last.warnings += filter(WARNING_HEADING.match, callouts)
            listed = _as_list(block, last.holds()) if block.name == "table" else block
            if listed.li:
                last.lists.append(listed)
        elif text and (WARNING_HEADING.match(text) or last.holds() == "warnings"):
            last.warnings.append(text)
    yield title, sections


def _articles(title: str, sections: list[_Section], path: Path, skipped: Skipped) -> Iterator[Article]:
    """One for each heading that has steps. Bullets and numbered headings are steps only for want of better."""
    kinds = {(section.holds(block.name == "ol"), block.name) for section in sections for block in section.lists}
    has_plain_steps = kinds & {("steps", "ol"), ("steps", "ul"), (None, "ol")}
    headed = [section for section in sections if section.is_called_step]
    if not (has_plain_steps or headed):
        headed = [section for section in sections if section.is_numbered and not section.holds()]

    parts: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        steps = list[str]()
        others["warnings"] += section.warnings
        for block in section.lists:
            holds = section.holds(block.name == "ol")
            is_marked = block.name == "ol" or _all_open_with(_CHECKBOX, block)
            is_alone = not headed and all(other.name == "ul" for other in section.lists)
            if holds in ("warnings", "needs"):
                others[holds] += _steps(block)
            elif holds != "asides" and (is_marked or (is_alone and (holds or not has_plain_steps))):
                steps += _steps(block)
            else:
                skipped.add("list of tips or remarks beside the steps", f"{path}, under {section.heading!r}")
        if section in headed:
            parts[section.parent.heading] += steps or [section.name.removesuffix(".")]
        elif steps:
            parts[section.heading] += steps
        elif section.is_numbered and not section.holds():
            skipped.add("numbered heading without steps", f"{path}, {section.heading!r}")
    if not parts:
        skipped.add("document without a list of steps", f"{path}, under {title!r}")
    for part, steps in parts.items():
        yield Article(title, part, tuple(steps), True, tuple(others["warnings"]), tuple(others["needs"]))


def read_markdown(path: Path, skipped: Skipped) -> Iterator[Article]:
    """The parts of each task in a Markdown or Word file. Lists that hold no steps are counted in `skipped`."""
    text = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", read_document(path))
    named = re.match(r"(?i)---\n(?:(?!---).*\n)*?title: *[\"']?(.+?)[\"']? *\n", text)
    name, is_notions = re.subn(r" [0-9a-f]{32}$", "", re.sub(r"[-_]+", " ", as_text(path.stem)))
    # In Word and Notion, the sections of one task have top headings too.
    has_one_task = bool(is_notions) or suffix_of(path) == ".docx"
    for title, sections in _documents(_page(text, path), named[1] if named else "", has_one_task):
        yield from _articles(title or name, sections, path, skipped)
