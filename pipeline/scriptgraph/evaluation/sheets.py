"""The paper's human evaluation (appendix A.4, Tables 2 and 3): a blind sheet of questions, and the raters' scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile
from scriptgraph.inputs.tables import read_rows
from scriptgraph.prediction.edges import Node
from scriptgraph.storage.disk import replacing
from scriptgraph.text.titles import task_key

_KEY_COLUMNS = ["id", "task", "kind", "system"]
_Script = tuple[set[tuple[Node, Node]], set[int], set[tuple[int, int]]]  # edges, optional steps, swaps


def _linear(graph: GraphFile) -> _Script:
    """With several article orders, a step that one lacks is optional, and a pair seen both ways swaps."""
    edges = {edge for order in graph.linear for edge in pairwise(list[Node](["START", *order, "END"]))}
    optional = {step for order in graph.linear for step in order if any(step not in other for other in graph.linear)}
    return edges, optional, {(a, b) for order in graph.linear for a, b in pairwise(order) if a < b and (b, a) in edges}


def _ask(graph: GraphFile, script: _Script) -> Iterator[tuple[str, str]]:
    edges, optional, swaps = script

    def named(*nodes: Node) -> str:
        names = (f"“{graph.steps[node].text}”" if isinstance(node, int) else f"the {node.lower()}" for node in nodes)
        return " or ".join(sorted(names))

    for step in sorted(optional):
        yield "optional", f"Can the step {named(step)} be left out?"
    for a, b in sorted(swaps):
        yield "interchangeable", f"Can the steps {named(a)} and {named(b)} be done in either order?"
    joined = {node for edge in edges for node in edge if isinstance(node, int)}
    for step in sorted(joined.difference(optional, *swaps)):
        earlier = named(*(a for a, b in edges if b == step))
        later = named(*(b for a, b in edges if a == step))
        yield "sequential", f"Is it reasonable that the step {named(step)} follows {earlier} and leads to {later}?"


def _write(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as partial:
        # A spreadsheet would run a cell that starts with one of these as a formula.
        safe = table.replace(r"^(?=\s*[=+\-@])", "'", regex=True)
        safe.to_csv(partial, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def write_sheet(graphs: Sequence[GraphFile], folder: Path, seed: int) -> int:
    """Write sheet.csv for raters and key.csv to keep from them. A question that both scripts raise is asked once."""
    if not graphs:
        raise ScriptgraphError("No graphs there. Check the path.")
    sheet_file = folder / "sheet.csv"
    key_file = folder / "key.csv"
    if sheet_file.exists() or key_file.exists():
        raise ScriptgraphError(f"{folder} holds a sheet already. Choose another --out.")
    raised = defaultdict(list)
    for graph in graphs:
        ours = {(edge.source, edge.target) for edge in graph.edges}, set(graph.optional), set(graph.interchangeable)
        for system, script in (("ours", ours), ("linear", _linear(graph))):
            for kind, question in _ask(graph, script):
                raised[graph.task, kind, question].append(system)
    shuffled = enumerate(Random(seed).sample(sorted(raised), len(raised)), 1)
    rows = [(f"q{number}", *asked, system, "") for number, asked in shuffled for system in raised[asked]]
    table = pd.DataFrame(rows, columns=["id", "task", "kind", "question", "system", "answer"])
    _write(sheet_file, table[["id", "task", "question", "answer"]].drop_duplicates())
    _write(key_file, table[_KEY_COLUMNS])
    return len(raised)


_ANSWERS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)


def _read_answers(sheet: Path, questions: set[str]) -> dict[str, bool | None]:
    answers: dict[str, bool | None] = {}
    for row in read_rows(sheet, ("id", "answer")):
        question = row.required("id").lower()
        answer = row["answer"].lower().rstrip(".")
        if question not in questions or question in answers:
            raise ScriptgraphError(
                f"{row.where}: {question} stands twice, or is not in the key. Use this sheet's own key."
            )
        if answer and answer not in _ANSWERS:
            raise ScriptgraphError(
                f"{row.where}: {row['answer']!r} is no answer. Write true or false, or leave it empty."
            )
        answers[question] = _ANSWERS.get(answer)
    return answers


def _table(key: pd.DataFrame, by: str) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for (name, system), rows in key.groupby([by, "system"]):
        tasks = key.task[key.category == name] if by == "category" else key.task
        answers = rows.answers.sum()
        accuracy = round(float(rows.yes.sum() / answers), 4) if answers else None
        table.setdefault(name, {})[system] = {"per_task": round(len(rows) / tasks.nunique(), 2), "accuracy": accuracy}
    return table


def _agreement(questions: pd.DataFrame) -> dict[str, float | None]:
    """The share of pairs of raters who agree, and Fleiss's kappa."""
    shared = questions[questions.answers > 1]
    if shared.empty:
        return {"pairwise": None, "kappa": None}
    yes = shared.yes
    answers = shared.answers
    disagreed = float((2 * yes * (answers - yes) / answers / (answers - 1)).mean())
    share = float(yes.sum() / answers.sum())
    by_chance = 2 * share * (1 - share)
    return {"pairwise": round(1 - disagreed, 4), "kappa": round(1 - disagreed / by_chance, 4) if by_chance else None}


def score_sheets(key_file: Path, sheets: Sequence[Path], categories: Path | None) -> dict[str, Any]:
    """How often the raters said yes to each system's claims, and how far they agree.

    Args:
        key_file: The key.csv that `write_sheet` wrote.
        sheets: Each rater's copy of sheet.csv.
        categories: A table of `task` and `category`.
    """
    cells = [list(map(row.required, _KEY_COLUMNS)) for row in read_rows(key_file, _KEY_COLUMNS)]
    key = pd.DataFrame(cells, columns=_KEY_COLUMNS)
    raters = [_read_answers(sheet, set(key.id)) for sheet in sheets]
    answers = pd.DataFrame(raters, columns=key.id.unique(), dtype=float)
    rows = read_rows(categories, ("task", "category")) if categories else ()
    named = {task_key(row["task"]): row.required("category") for row in rows}
    key["category"] = [named.get(task_key(task.removeprefix("'")), "uncategorised") for task in key.task]
    questions = pd.DataFrame({"yes": answers.sum(), "answers": answers.count()})
    key = key.join(questions, "id")
    return {
        "raters": len(sheets),
        "unanswered": sum(questions.answers == 0),
        "by_relation": _table(key, "kind") | _table(key.assign(kind="overall"), "kind"),
        "by_category": _table(key, "category"),
        "agreement": _agreement(questions),
    }
