"""The text of a document: a Word file as Markdown, and any other as it is."""

import re
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import read_text, suffix_of

DOCUMENTS = (".md", ".markdown", ".docx")
_WORD_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Number 2'] => ol > li > ol > li:fresh
p[style-name='List Bullet'] => ul > li:fresh
"""


def read_document(path: Path) -> str:
    if suffix_of(path) != ".docx":
        return read_text(path)
    import mammoth
    from markdownify import markdownify

    try:
        page = mammoth.convert_to_html(path, style_map=_WORD_STYLES, convert_image=lambda _: []).value
    except Exception as error:  # a damaged file fails in the zip reader, the XML parser or anywhere after them
        raise ScriptgraphError(f"{path}: not a whole Word file ({error}). Save it again as .docx.") from None
    return str(markdownify(page, heading_style="atx", table_infer_header=True))


def is_mostly_lists(text: str) -> bool:
    """Whether at least half of its lines are headings or items."""
    return 2 * len(re.findall(r"(?m)^[ \t]*(?:#+|[-*+•]|\d+[.)]) ", text)) >= len(re.findall(r"\S.*", text))
