"""Procedures in Markdown, in Word and as plain lists."""

import json
import zipfile

import pytest
from helpers import write
from test_readers import folder

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure

STEPS = ("Fill it", "Boil it", "Rinse it")


@pytest.mark.parametrize(
    "body",
    [
        "## 1. Scope\nAll kettles.\n## 2. Tools\n1. A jug\n## 3. Procedure\n1. Fill it\n2. Boil it\n3. Rinse it",
        "1. Get it ready:\n   1. Fill it\n   2. Boil it\n2. Rinse it",
        "- [ ] Fill it\n  - [ ] Boil it\n- [ ] Rinse it",
        "## Ingredients\n### Acid\n- vinegar\n### Other\n1. water\n## Method\n- Fill it\n- Boil it\n- Rinse it",
        "**Ingredients**\n- vinegar\n\n**Steps:**\n- Fill it\n- Boil it\n- Rinse it",
        "## Mix the ingredients\n- Fill it\n## Clean your tools\n- Boil it\n- Rinse it",
        "1. Fill it\n## Later\nWhen it is full\n2. Boil it\n3. Rinse it.",
        "## Step 1: Fill it\n- a hint\n## Step 2: Boil it\n## Step 3: Rinse it",
        "## 1. Fill it\nWords.\n## 2. Boil it\n## 3. Rinse it",
        "# Supplies\n- vinegar\n# Steps\n1. Fill it\n2. Boil it\n3. Rinse it",
        "1. Fill it ~~twice~~.\n2. ~~Drain it~~\n3. <del>Dry it</del>\n4. Boil <s>all of</s> it\n5. Rinse it",
        "- [x] ~~Drain it~~\n- [ ] Fill it\n- [ ] Boil it\n- [ ] Rinse it",
        "- 1 [Work](#work)\n  - [Log](#log)\n\n1. [[#Work]]\n## Work\n- Fill it\n- Boil it\n- Rinse it\n## Log",
        "1\\) Fill it\n2\\) Boil it\n3\\) Rinse it",
        "**1.** Fill it\n\n**2.** Boil it\n\n**3. Rinse it**",
        "**Step 1:** Fill it.\n\nStep 2 – Boil it\n\nSlowly.\n\n**Step 3: Rinse it**",
        "1. Purpose\n1.1 It keeps it clean.\n2. Procedure\n2.1 Fill it\n2.2. Boil it\n2.2.1 Rinse it",
        "## Steps\n1) Fill it 2) Boil it 3) Rinse it",
        "1. Get ready:\na) Fill it\nb) Boil it\n2. Rinse it",
        "1. Do this:\n    a. First:\n        i. Fill it\n        ii. Boil it\n    b. Rinse it",
        '1. Fill it\n\n    ??? note "Why"\n        It is dry.\n\n2. Boil it\n   > [!TIP]\n   > Wait.\n3. Rinse it',
        "1. Fill it\n\n   ::: {.callout-note}\n   It is dry.\n   :::\n\n2. Boil it\n   **Note:** wait\n3. Rinse it",
        "1. Fill it\n\n    <aside>\n    💡 It is dry.\n\n    </aside>\n\n2. Boil it\n3. Rinse it",
        '1. Fill it <img src="a.png" alt="A jug">\n2. Boil<br>it\n3. <u>Rinse</u> it ![tap](b.png){ width="3in" }',
        "| No. | Who | What to do |\n|-|-|-|\n| 1. | Me | Fill it |\n| 2. | Me | Boil it |\n| 3. | Me | Rinse it |",
        "| Step | Description |\n|-|-|\n| Step 1 | Fill it |\n| Step 2 | Boil it |\n| Step 3 | Rinse it |\n"
        "## Revision history\n| No. | Action |\n|-|-|\n| 1 | Written |",
        "## Procedure\n| | |\n|-|-|\n| **Step** | **Action** |\n| 1 | Fill it |\n| 2 | Boil it |\n| 3 | Rinse it |",
        "<table><tr><th>Step</th><th>Action</th></tr><tr><td>1</td><td><p>Fill it</p></td></tr>"
        "<tr><td>2</td><td><ul><li>Boil it</li><li>Rinse it</li></ul></td></tr></table>",
        "<details><summary>More</summary>\n\n1. Fill it\n2. Boil it\n3. Rinse it\n\n</details>",
        '=== "Kettle"\n\n    1. Fill it\n    2. Boil it\n    3. Rinse it',
    ],
)
def test_markdown_gives_the_real_steps(tmp_path, body):
    parts = folder(tmp_path, {"a.md": f"# Descale\n{body}\n"})
    assert [(part["title"], step) for part in parts for step in part["steps"]] == [
        ("Descale", step) for step in ("Fill it", "Boil it", "Rinse it")
    ]


def test_markdown_keeps_details_and_tells_titles_apart(tmp_path):
    parts = folder(
        tmp_path, {"a.md": "# Tea\n1. Mix:\n   - 2 g tea\n   - water\n\n   For 3 minutes.\n# Toast\n1. Slice\n"}
    )
    assert [(part["title"], part["steps"]) for part in parts] == [
        ("Tea", ("Mix: For 3 minutes: 2 g tea; water",)),
        ("Toast", ("Slice",)),
    ]
    assert read_procedure(tmp_path / "a.md", "toast").steps == ("Slice",)
    with pytest.raises(ScriptgraphError, match="several tasks"):
        read_procedure(tmp_path / "a.md")


def test_steps_from_a_graph(built):
    graph = built / "reports/graphs/repot-a-houseplant.json"
    assert read_procedure(graph).steps == tuple(step["text"] for step in json.loads(graph.read_text())["steps"])


def test_obsidians_marks_are_not_part_of_a_step(tmp_path):
    body = "1. Get the [[Tools|oil]] %%which?%%\n2. Rub it ==in== ![[a.png]] ^rub\n\n> [!warning]\n> Rags burn\n\n"
    path = write(tmp_path / "a.md", f"# Oil\n{body}3. See that `a[[0]]` is 2 ^3 and a == b == c\n")
    (found,) = read_articles(path, Skipped())
    assert found.steps == ("Get the oil", "Rub it in", "See that a[[0]] is 2 ^3 and a == b == c")
    assert found.warnings == ("warning: Rags burn",)


@pytest.mark.parametrize("suffix", ["txt", "md"])
@pytest.mark.parametrize("marks", [("1.", "2.", "3)"), ("•", "• ", "•\t")])
def test_lists_as_people_type_them(tmp_path, suffix, marks):
    steps = ("Boil it", "Add the salt", "Stir")
    file = write(tmp_path / f"soup.{suffix}", "".join(f"{mark}{step}\n" for mark, step in zip(marks, steps)))
    assert read_procedure(file).steps == steps
    assert read_procedure(write(tmp_path / "amounts.txt", "3.5 cups go in\n")).steps == ("3.5 cups go in",)


@pytest.mark.parametrize(("opening", "closing"), [("<!--", "-->"), ("%%", "%%")])
def test_a_list_inside_a_comment_is_no_step(tmp_path, opening, closing):
    text = f"- [ ] Boil it\n\n{opening}\n- [ ] Add 5%\n\n- [ ] Old\n{closing}\n\n- [ ] Type `{opening}` first\n"
    assert read_procedure(write(tmp_path / "soup.md", text)).steps == ("Boil it", f"Type {opening} first")


def test_a_steps_own_words_stay(tmp_path):
    steps = ("Press <Enter>, then type <b> and a\\.b", "Set it to 2. Wait (see 3) Then go", "Use {name} at ~5 to ~9 C")
    body = "1. Press <Enter>, then type `<b>` and `a\\.b`\n2. {}\n3. {}\n".format(*steps[1:])
    assert read_procedure(write(tmp_path / "a.md", body)).steps == steps


def test_supplies_and_warnings_are_kept_apart_from_the_steps(tmp_path, caplog):
    text = (
        "# Tea\n## Ingredients\n### Pot\n- 2 g tea\n## Tools\n| Tool | Size |\n|-|-|\n| Kettle | 1 l |\n"
        "## Tips\n- Relax\n## Steps\n1. Boil it\n\n    !!! warning\n        It is hot.\n\n"
        "2. Pour it\n\n:::danger\nIt spills.\n:::\n"
    )
    found = read_procedure(write(tmp_path / "a.md", text))
    assert (found.steps, found.needs) == (("Boil it", "Pour it"), ("2 g tea", "Kettle 1 l"))
    assert found.warnings == ("Warning It is hot.", "danger: It spills.")
    assert "under 'Tips'" in caplog.text


def test_front_matter_gives_the_title_whatever_ends_its_lines(tmp_path):
    (part,) = folder(tmp_path, {"a.md": "--- \r\ntitle: Descale \r\ntags:\r\n- kettle\r\n--- \r\n- Fill it \r\n"})
    assert (part["title"], part["steps"]) == ("Descale", ("Fill it",))


def test_lists_nested_past_the_limit_are_refused(tmp_path):
    with pytest.raises(ScriptgraphError, match="nested over the limit of 50"):
        folder(tmp_path, {"a.md": "".join(f"{'  ' * depth}- Go on\n" for depth in range(90))})


def test_notions_top_headings_are_sections(tmp_path):
    text = "# Descale\n# Get ready\n1. Fill it\n# The work\n1. Boil it\n2. Rinse it\n"
    assert read_procedure(write(tmp_path / f"Descale {'0a' * 16}.md", text)).steps == STEPS


def word(path, *blocks):
    """Each block is a paragraph's style and text, or a table's rows. Text between tildes is struck out."""

    def paragraph(style, text):
        runs = (
            f'<w:r><w:rPr>{"<w:strike/>" if at % 2 else ""}</w:rPr><w:t xml:space="preserve">{part}</w:t></w:r>'
            for at, part in enumerate(str(text).split("~"))
        )
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'

    def table(rows):
        cells = ("".join(f"<w:tc>{paragraph('Normal', cell)}</w:tc>" for cell in row) for row in rows)
        return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"

    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = "".join(table(block) if isinstance(block, list) else paragraph(*block) for block in blocks)
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/></w:style>'
        for name in ("Title", "Heading 1", "List Number", "Normal")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {space}>{styles}</w:styles>")
    return path


@pytest.mark.parametrize(
    "steps",
    [
        [("List Number", step) for step in ("Fill it", "~Drain it~", "Boil it", "Rinse it.")],
        [("Normal", f"2.{number}\t{step}") for number, step in enumerate(STEPS, 1)],
        [[("Step", "Action"), *enumerate(STEPS, 1)]],
    ],
)
@pytest.mark.parametrize("title", [[("Title", "Descale")], []])
def test_word_files(tmp_path, title, steps):
    sections = ("Heading 1", "Purpose"), ("Normal", "It keeps it clean."), ("Heading 1", "Doing the work")
    file = word(tmp_path / "Descale.docx", *title, *sections, *steps)
    write(tmp_path / "~$escale.docx", "Word's lock")
    assert [(part["title"], part["steps"]) for part in folder(tmp_path, {})] == [("Descale", STEPS)]
    assert read_procedure(file).steps == STEPS


def test_a_transcript_in_word(tmp_path):
    lines = (("Normal", line) for line in ("Cook 0:04", "fill it", "Cook 0:09", "go"))
    word(tmp_path / "call.docx", ("Title", "Call"), *lines)
    assert folder(tmp_path, {})[0]["cues"] == [(4, 9, "fill it"), (9, 9.4, "go")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# mine\nWash them\nDry them\nDip them\n- use tongs\nChill them\n"),
        ("a.md", "# mine\nWash them\nDry them\nDip them\n- use tongs\nChill them\n"),
        ("a.txt", "# first\nWash them\n* Dry them\n\n# later\nDip them\n- use tongs\nChill them\n"),
    ],
)
def test_a_plain_list_with_a_comment_and_a_bullet_stays_a_plain_list(tmp_path, name, text):
    steps = ("Wash them", "Dry them", "Dip them", "use tongs", "Chill them")
    assert read_procedure(write(tmp_path / name, text)).steps == steps


def test_too_many_steps_are_refused_in_plain_words(tmp_path):
    with pytest.raises(ScriptgraphError, match=r"a.txt: steps: 501 different ones are over the limit of 500"):
        read_procedure(write(tmp_path / "a.txt", "".join(f"Turn {turn}\n" for turn in range(501))))
