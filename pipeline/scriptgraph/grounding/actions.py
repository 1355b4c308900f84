"""Whether a label and a step name the same action. Cosine sends `cut steak` to `Choose a thick cut of meat`."""

import re

from scriptgraph.core.wording import contradicts, stem, stems, words

# A label's verb on the left may be any verb of its entry in a step.
_FAMILIES = """add pour put / place mix stir fold combine sprinkle top tip drop crack; put place set lay / position
    insert start attach; cut slice chop dice / mince trim; mix stir whisk beat blend / toss; remove take withdraw pull /
    lift; close shut seal / cover; flip / turn; press / tamp push pack; screw tighten tight /; unscrew loosen /;
    wash rinse / clean; spread / pipe brush apply; check test inspect /"""
_ALIKE = [(stems(family.split("/")[0]), stems(family)) for family in _FAMILIES.split(";")]
_VAGUE = stems("add pour put place")
_CLAUSE = re.compile(r"[,;:.]|\b(?:and|then|or|to|by)\b", re.IGNORECASE)
_DESTINATION = re.compile(r"\b(?:in|into|on|onto)\b((?:(?!\bfrom\b)[^,;])*)", re.IGNORECASE)


def _verbs(instruction: str) -> list[str]:
    """An instruction's clauses begin with their verbs, adverbs aside."""
    clauses = (
        [word for word in words(clause) if word == "apply" or not word.endswith("ly")]
        for clause in _CLAUSE.split(instruction)
    )
    return [stem(clause[0]) for clause in clauses if clause]


def _puts_the_same(label: str, step: str) -> bool:
    """`Put` says little by itself. The step has to name what is put and, if the label says where, that place."""
    where = stems(" ".join(_DESTINATION.findall(label)))
    what = stems(label) - _VAGUE - where
    return bool(what & stems(step)) and (not where or bool(where & stems(" ".join(_DESTINATION.findall(step)))))


def same_action(label: str, step: str) -> float:
    """1 if the label's verb or its like opens the step, a half if it opens a later clause that undoes nothing, or 0."""
    own = set(_verbs(label)[:1])
    if own & _VAGUE and not _puts_the_same(label, step):
        return 0.0
    alike = own.union(*(family for heads, family in _ALIKE if own & heads))
    found = [verb in alike for verb in _verbs(step)]
    if found[:1] == [True]:
        return 1.0
    return 0.5 * (any(found) and not contradicts(label, _CLAUSE.split(step)[0]))
