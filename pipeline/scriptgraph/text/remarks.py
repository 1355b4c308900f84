"""The shape of an English remark: its clauses, and whether it names anything. What it says is for the reader."""

import re

from scriptgraph.text.words import WORDS

_JOINT = re.compile(r"[.!?;:,](?:\s+|$)|\n|\b(?:and|but|then)\b", re.IGNORECASE)
_ONLY_DONE = re.compile(r"\b(?:done|finished|did (?:it|that|this)|completed?)\b", re.IGNORECASE)


def clauses(remark: str) -> list[str]:
    return [clause.strip() for clause in _JOINT.split(remark) if not is_idle(clause)]


def is_idle(remark: str) -> bool:
    """Whether it names nothing, as `ok, done` does not."""
    return set(re.findall(r"[\w']+", remark.casefold().replace("’", "'"))) <= WORDS["idle"]


def says_only_done(remark: str) -> bool:
    """`Done. How long does the next one take?`, but not `is it done?`."""
    told = re.sub(r"[^.!?,;]*\?", "", remark)
    return is_idle(told) and bool(_ONLY_DONE.search(told))
