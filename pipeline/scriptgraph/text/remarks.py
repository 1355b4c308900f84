"""The shape of an English remark: its clauses, and whether it names anything. What it says is for the reader."""

import re

_JOINT = re.compile(r"[.!?;:,](?:\s+|$)|\n|\b(?:and|but|then)\b", re.IGNORECASE)
_ONLY_DONE = re.compile(r"\b(?:done|finished|did (?:it|that|this)|completed?)\b", re.IGNORECASE)
_IDLE = frozenset(
    """ok okay alright all right yes yeah yep sure good great nice cool fine well so and now too already just i i've
    i'm we we've we're am have has is it it's that that's this one step with done finished did complete completed
    thanks thank you hello hi bye ah oh hm perfect looks look very they what what's next should do""".split()
)


def clauses(remark: str) -> list[str]:
    return [clause.strip() for clause in _JOINT.split(remark) if not is_idle(clause)]


def is_idle(remark: str) -> bool:
    """Whether it names nothing, as `ok, done` does not."""
    return set(re.findall(r"[\w']+", remark.casefold().replace("’", "'"))) <= _IDLE


def says_only_done(remark: str) -> bool:
    """`Done. How long does the next one take?`, but not `is it done?`."""
    told = re.sub(r"[^.!?,;]*\?", "", remark)
    return is_idle(told) and bool(_ONLY_DONE.search(told))
