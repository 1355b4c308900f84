"""Markdown as a Word file, in Word's own styles and numbering, so that it can be edited."""

import base64
import io
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, RGBColor
from docx.text.paragraph import Paragraph
from markdown_it.tree import SyntaxTreeNode

_LEVELS = ("", " 2", " 3")  # of Word's list styles; deeper lists stay at the last
_MARGIN = Cm(2.3)
_FIRST_COLUMN = Cm(5.5)
_SECOND_COLUMN = Cm(11.5)


def _add_inline(paragraph: Paragraph, node: SyntaxTreeNode, style: str | None = None, link: Any = None) -> None:
    for child in node.children:
        if child.type == "image":
            picture = paragraph.add_run().add_picture(
                io.BytesIO(base64.b64decode(str(child.attrs["src"]).split(",")[1]))
            )
            picture._inline.docPr.set("descr", "".join(part.content for part in child.children))
        elif child.type == "link":
            target = paragraph.part.relate_to(str(child.attrs["href"]), RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            paragraph._p.append(OxmlElement("w:hyperlink", {qn("r:id"): target}))
            _add_inline(paragraph, child, "Hyperlink", paragraph._p[-1])
        elif child.type == "strong":
            _add_inline(paragraph, child, "Strong")
        elif child.type == "softbreak" or child.content:
            run = paragraph.add_run(child.content or "\n", style)
            if link is not None:
                link.append(run._r)


class _Writer:
    def __init__(self) -> None:
        self.document = docx.Document()
        self._numberings: dict[str, int] = {}  # by style, of the latest list in it

    def _add_paragraph(self, node: SyntaxTreeNode, style: str) -> Paragraph:
        paragraph = self.document.add_paragraph(style=style)
        _add_inline(paragraph, node[0])
        return paragraph

    def _add_list(self, node: SyntaxTreeNode, depth: int) -> None:
        level = _LEVELS[min(depth, len(_LEVELS) - 1)]
        style = ("List Number" if node.type == "ordered_list" else "List Bullet") + level
        if "start" not in node.attrs:  # else it goes on after a caution, and stays one list
            numbering = self.document.part.numbering_part.element
            usual = numbering.num_having_numId(self.document.styles[style].element.pPr.numPr.numId.val)
            fresh = numbering.add_num(usual.abstractNumId.val)
            fresh.add_lvlOverride(0).add_startOverride(1)
            self._numberings[style] = fresh.numId
        number = self._numberings[style]
        for first, *rest in (item.children for item in node.children):
            paragraph = self._add_paragraph(first, style)
            paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = number
            paragraph.paragraph_format.keep_with_next = bool(rest)
            self.add_blocks(rest, f"List Continue{level}", depth + 1)

    def _add_table(self, node: SyntaxTreeNode) -> None:
        table = self.document.add_table(0, len(node[0][0].children), "Light List Accent 1")
        table.columns[0].width = _FIRST_COLUMN
        table.columns[1].width = _SECOND_COLUMN
        for row in (row for part in node.children for row in part.children):
            for cell, content in zip(table.add_row().cells, row.children):
                _add_inline(cell.paragraphs[0], content[0])

    def add_blocks(self, nodes: list[SyntaxTreeNode], style: str = "Normal", depth: int = 0) -> None:
        for node in nodes:
            if node.type == "heading":
                self._add_paragraph(node, "Title" if node.tag == "h1" else f"Heading {int(node.tag[1]) - 1}")
            elif node.type == "paragraph":
                self._add_paragraph(node, style)
            elif node.type == "blockquote":
                self.add_blocks(node.children, style if depth else "Intense Quote", depth)
            elif node.type == "table":
                self._add_table(node)
            else:
                self._add_list(node, depth)


def to_word(tree: SyntaxTreeNode, title: str) -> bytes:
    """The same tree always gives the same bytes."""
    writer = _Writer()
    document = writer.document
    document.styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER).font.color.rgb = RGBColor(29, 95, 191)
    for part in (document.part.numbering_part, document.styles):  # the template leaves no room after "10."
        for length in part.element.xpath("//w:ind/@w:left | //w:ind/@w:hanging | //w:tab[@w:val='num']/@w:pos"):
            length.getparent().set(length.attrname, str(int(length) * 4 // 3))
    document.styles["Intense Quote"].paragraph_format.keep_with_next = True
    document.core_properties.title = title[:255]  # the format's limit
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = _MARGIN
    writer.add_blocks(tree.children)
    dated = io.BytesIO()
    document.save(dated)
    undated = io.BytesIO()
    with ZipFile(dated) as source, ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()
