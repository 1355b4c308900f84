"""Procedures in Markdown and Word. A top heading names a task, and each list of steps under it is a method or part."""

import re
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
from scriptgraph.inputs.files import Skipped, as_text
from scriptgraph.records import Article
from scriptgraph.text.headings import SECTION_NAME, WARNING_HEADING, heading_kind
from scriptgraph.text.words import one_line

_TAGS = "a|aside|b|big|blockquote|br|center|code|col|colgroup|del|details|div|em|figure|figcaption|font|h[1-6]|hr|i|img"
_TAGS += "|ins|kbd|li|mark|ol|p|pre|s|small|span|strike|strong|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul"
_CODE = r"```(?s:.*?)```|`[^`\n]+`"
# What editors and people write, and the same in CommonMark. They apply in this order, and not inside code.
_DIALECTS = {
    r"\A---\n(?s:.*?)\n---\n": "",  # front matter
    r"<!--(?s:(?!<!--).)*?-->|(?<!\d)%%(?s:.*?)%%": "",  # comments
    rf"(?<!\\)<(?!(?i:/?(?:{_TAGS})[ />]|https?:))": "&lt;",  # `Press <Enter>` holds no tag
    r"\xa0": " ",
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
    r" (?=\d{1,3}[.)] \p{Lu})(?<=^\d+\. .*[.!;] )|(?<!\(.*) (?=\d{1,3}\) \p{Lu})(?<=^\d+\. .+)": "\n",  # run-in steps
    r"^[ \t]{0,3}\(?(?:[a-z]|[ivx]{2,4})\\?[.)][ \t]|^[ \t]{1,3}[A-Z][.)][ \t]": "    1. ",  # lettered steps
    r"(?<=^[ \t]{4,})\(?(?:[a-zA-Z]|[ivx]{2,4})\\?[.)][ \t]": "1. ",
    # CommonMark lets only `1.` start a list straight after a line of text, but people number on.
    r"^(?=[ \t]*\d{1,3}[.)][ \t]+\S)": "\n",
}
_LISTS = ("ol", "ul")
_CALLOUTS = "blockquote, aside, .admonition"
_NUMBERED = re.compile(r"(?:(?P<step>step)\s*\d+\s*[.:)–—-]?|\d+(?:\.\d+)*[.)]|\d+\.\d+)\s+(?P<text>.+)", re.I)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+|^[☐☑☒]\s*")
_STEP_COLUMNS = ("action|instruction|what to do", "step|task|procedure|activity", "description|detail")  # best first
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")
_PARAGRAPH = 7  # the level of a line such as `Ingredients:`, below every heading
_MAX_NESTING = 100


@dataclass(eq=False)
class _Section:
    level: int = 0
    heading: str = ""
    parent: "_Section | None" = None
    lists: list[Tag] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return found["text"] if (found := _NUMBERED.fullmatch(self.heading)) else self.heading

    @property
    def is_called_step(self) -> bool:
        return bool((found := _NUMBERED.fullmatch(self.heading)) and found["step"])

    def holds(self, ordered: bool = False) -> str:
        """`steps`, `warnings`, `needs`, `asides`, or nothing if no heading says."""
        own = "steps" if self.is_called_step else heading_kind(self.name, ordered)
        return own or (self.parent.holds(ordered) if self.parent else "")


def _page(text: str, path: Path) -> BeautifulSoup:
    """What a reader sees of it, without pictures and without what is struck out."""
    for pattern, plain in _DIALECTS.items():
        text = regex.sub(f"(?m)(?:{_CODE})(*SKIP)(*FAIL)|{pattern}", plain, text)
    # People indent lists freely, so an indent never marks code.
    parser = MarkdownIt("js-default", {"html": True, "maxNesting": _MAX_NESTING + 2}).disable("code")
    page = BeautifulSoup(parser.use(admon_plugin).use(attrs_plugin, spans=True).render(text), "html.parser")
    if any(len(list(item.parents)) >= _MAX_NESTING for item in page("li")):
        raise ScriptgraphError(f"{path}: lists nested over the limit of {_MAX_NESTING // 2} deep. Flatten them.")
    for hidden in page.select("s, del, strike, figure"):
        hidden.extract()
    for line_break in page("br"):
        line_break.replace_with(" ")
    for wrapper in page.select("details, div:not(.admonition)"):
        wrapper.unwrap()
    return page


def _own_text(item: Any) -> str:
    return re.sub(r" (?=[.,;:](?: |$))", "", one_line("".join(part.text for part in item if part.name not in _LISTS)))


def _items(block: Tag) -> list[Tag]:
    return block("li", recursive=False)


def _are_steps(inner: Tag) -> bool:
    """Bullets under a step are steps if they read like sentences. `flour` and `2 eggs` are part of the step."""
    texts = map(_own_text, _items(inner))
    return inner.name == "ol" or all(_CHECKBOX.match(text) or re.match(r"[^\W\da-z]\S* \S", text) for text in texts)


def _steps(block: Tag) -> Iterator[str]:
    for item in _items(block):
        lists = item(_LISTS, recursive=False)
        nested = [step for inner in lists if _are_steps(inner) for step in _steps(inner)]
        details = "; ".join(detail for inner in lists if not _are_steps(inner) for detail in _steps(inner))
        text = _CHECKBOX.sub("", _own_text(item) + " ").strip()
        if details:
            text = f"{text.rstrip(':.')}: {details}"
        # `Make the base:` only heads its steps, unless it also gives a time or an amount.
        if text.strip(".") and not (nested and text.endswith(":") and not re.search(r"\d", text)):
            yield re.sub(r"(?<!\.)\.$", "", text)
        yield from nested


def _as_list(table: Tag, holds: str) -> Tag:
    """The cells of its column of steps or, under a heading such as `Tools`, its rows."""
    rows = [row for row in table("tr") if row.text.strip() and not row.select("[colspan]")]
    columns = list(zip(*(row(("th", "td")) for row in rows)))
    wordy = [cells for cells in columns if re.search(r"(?i)\b(?!step)[^\W\d]", " ".join(one.text for one in cells[1:]))]
    named = [cells for name in _STEP_COLUMNS for cells in wordy if re.search(name, cells[0].text, re.I)]
    items = rows[1:]
    if holds not in ("needs", "warnings"):
        has_steps = wordy and (holds == "steps" or re.search(r"(?i)step|action|instruction|to do", rows[0].text))
        items = list((named or wordy)[0][1:]) if has_steps else []
    listed = Tag(name="ol" if holds == "steps" or wordy != columns else "ul")
    for item in items:
        item.name = "li"
        listed.append(item)
    return listed


def _documents(page: Tag, title: str, has_one_task: bool) -> list[tuple[str, list[_Section]]]:
    """Each title, with its sections. `title` is the front matter's, which stands for the first."""
    documents = [(title, [_Section()])]
    for block in page(recursive=False):
        title, sections = documents[-1]
        text = _own_text(block)
        level = int(block.name[1]) if re.fullmatch(r"h\d", block.name) else _PARAGRAPH
        label = _Section(level, text.rstrip(":"))
        is_a_label = len(label.name.split()) < 5 and label.holds() and not re.search(r"[.:]", label.name)
        is_begun = any(section.lists or section.level for section in sections)
        is_a_title = level == 1 and not (label.holds() and len(text.split()) < 4) and label.name == label.heading
        if is_a_title and not (has_one_task and (title or is_begun)):
            if is_begun and title:
                documents.append((text, [_Section()]))
            else:
                documents[-1] = title or text, [*sections, _Section()]
        elif level < _PARAGRAPH or (block.name == "p" and is_a_label):
            label.parent = sections[-1]
            while label.parent.parent and label.parent.level >= level:
                label.parent = label.parent.parent
            sections.append(label)
        elif block.name in (*_LISTS, "table"):
            callouts = [_own_text(callout.extract()) for callout in block.select(_CALLOUTS)]
            sections[-1].warnings += filter(WARNING_HEADING.match, callouts)
            if _items(listed := _as_list(block, sections[-1].holds()) if block.name == "table" else block):
                sections[-1].lists.append(listed)
        elif text and (WARNING_HEADING.match(text) or sections[-1].holds() == "warnings"):
            sections[-1].warnings.append(text)
    return documents


def _articles(title: str, sections: list[_Section], path: Path, skipped: Skipped) -> list[Article]:
    """One for each heading that has steps."""
    lists = [(section, block.name == "ol") for section in sections for block in section.lists]
    numbered = any(ordered and section.holds(ordered) in ("steps", "") for section, ordered in lists)
    named = any(section.holds(ordered) == "steps" for section, ordered in lists)
    headed = [section for section in sections if section.is_called_step]
    if not (numbered or named or headed):
        headed = [section for section in sections if section.name != section.heading and not section.holds()]

    parts: dict[str, list[str]] = {}
    warnings = list[str]()
    needs = list[str]()
    for section in sections:
        steps = list[str]()
        warnings += section.warnings
        for block in section.lists:
            holds = section.holds(block.name == "ol")
            ticked = all(_CHECKBOX.match(_own_text(item)) for item in _items(block))
            alone = not any(other.name == "ol" for other in section.lists) and not headed
            if holds == "warnings":
                warnings += _steps(block)
            elif holds == "needs":
                needs += _steps(block)
            elif holds != "asides" and (block.name == "ol" or ticked or (alone and (holds or not (numbered or named)))):
                steps += _steps(block)
            else:
                skipped.add("list of tips or remarks beside the steps", f"{path}, under {section.heading!r}")
        if section in headed and section.parent:
            parts.setdefault(section.parent.heading, []).extend(steps or [section.name.removesuffix(".")])
        elif steps:
            parts.setdefault(section.heading, []).extend(steps)
        elif section.name != section.heading and not section.holds():
            skipped.add("numbered heading without steps", f"{path}, {section.heading!r}")
    if not parts:
        skipped.add("document without a list of steps", f"{path}, under {title!r}")
    return [Article(title, part, tuple(steps), True, tuple(warnings), tuple(needs)) for part, steps in parts.items()]


def read_markdown(path: Path, skipped: Skipped) -> Iterator[Article]:
    """The parts of each task in a Markdown or Word file. Lists that hold no steps are counted in `skipped`."""
    text = read_document(path)
    named = re.match(r"(?i)---\n(?:(?!---).*\n)*?title: *[\"']?(.+?)[\"']? *\n", text)
    name = re.sub(r"[-_]+", " ", _NOTION_ID.sub("", as_text(path.stem)))
    # In Word and Notion, the sections of one task have top headings too.
    has_one_task = path.suffix.lower() == ".docx" or bool(_NOTION_ID.search(path.stem))
    for title, sections in _documents(_page(text, path), named[1] if named else "", has_one_task):
        yield from _articles(title or name, sections, path, skipped)
