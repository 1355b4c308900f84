"""Scoring returned sheets into the paper's Tables 2 and 3."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from scriptgraph.errors import ScriptgraphError
from scriptgraph.sources.tables import read_rows
from scriptgraph.text.titles import task_key

_ANSWERS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)


def _read_answers(sheet: Path, questions: set[str]) -> dict[str, bool | None]:
    answers: dict[str, bool | None] = {}
    for row in read_rows(sheet, ("id", "answer")):
        question, answer = row.required("id").lower(), row["answer"].lower().rstrip(".")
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
        tasks = key.task.nunique() if by != "category" else key[key.category == name].task.nunique()
        accuracy = round(float(rows.yes.sum() / rows.answers.sum()), 4) if rows.answers.sum() else None
        table.setdefault(name, {})[system] = {"per_task": round(len(rows) / tasks, 2), "accuracy": accuracy}
    return table


def _agreement(questions: pd.DataFrame) -> dict[str, float | None]:
    """The share of pairs of raters who agree, and Fleiss's kappa."""
    shared = questions[questions.answers > 1]
    if shared.empty:
        return {"pairwise": None, "kappa": None}
    no = shared.answers - shared.yes
    agreed = float(((shared.yes * (shared.yes - 1) + no * (no - 1)) / (shared.answers * (shared.answers - 1))).mean())
    yes = float(shared.yes.sum() / shared.answers.sum())
    chance = yes**2 + (1 - yes) ** 2
    return {"pairwise": round(agreed, 4), "kappa": round((agreed - chance) / (1 - chance), 4) if chance < 1 else None}


def score_sheets(key_file: Path, sheets: Sequence[Path], categories: Path | None) -> dict[str, Any]:
    columns = ("id", "task", "kind", "system")
    key = pd.DataFrame(
        [[row.required(name) for name in columns] for row in read_rows(key_file, columns)], columns=columns
    )
    raters = [_read_answers(sheet, set(key.id)) for sheet in sheets]
    rows = read_rows(categories, ("task", "category")) if categories else ()
    named = {task_key(row["task"]): row.required("category") for row in rows}
    key["category"] = [named.get(task_key(task.removeprefix("'")), "uncategorised") for task in key.task]
    key["yes"] = [sum(answers.get(question) is True for answers in raters) for question in key.id]
    key["answers"] = [sum(answers.get(question) is not None for answers in raters) for question in key.id]
    questions = key.drop_duplicates("id")
    return {
        "raters": len(raters),
        "unanswered": int((questions.answers == 0).sum()),
        "by_relation": _table(key, "kind") | _table(key.assign(overall="overall"), "overall"),
        "by_category": _table(key, "category"),
        "agreement": _agreement(questions),
    }
