"""Whether a label and a step name the same action. Cosine sends `cut steak` to `Choose a thick cut of meat`."""

import re

from scriptgraph.core.wording import contradicts, stem, stems, words

_FAMILIES = """add pour put place mix stir fold combine sprinkle top tip drop crack; put place set lay position insert
    start attach; cut slice chop dice mince trim; mix stir whisk beat blend toss; remove take withdraw pull lift;
    close shut seal cover; flip turn; press tamp push pack; screw tighten tight; unscrew loosen; wash rinse clean;
    spread pipe brush apply; check test inspect"""
_ALIKE = [stems(family) for family in _FAMILIES.split(";")]
_CLAUSE = re.compile(r"[,;:.]|\b(?:and|then|or|to|by)\b", re.IGNORECASE)


def _verbs(instruction: str) -> list[str]:
    """An instruction's clauses begin with their verbs, adverbs aside."""
    clauses = (
        [word for word in words(clause) if word == "apply" or not word.endswith("ly")]
        for clause in _CLAUSE.split(instruction)
    )
    return [stem(clause[0]) for clause in clauses if clause]


def same_action(label: str, step: str) -> float:
    """1 if the label's verb or its like opens the step, a half if it opens a later clause that undoes nothing, or 0."""
    own = set(_verbs(label)[:1])
    alike = own.union(*(family for family in _ALIKE if own & family))
    found = [verb in alike for verb in _verbs(step)]
    if found[:1] == [True]:
        return 1.0
    return 0.5 * (any(found) and not contradicts(label, _CLAUSE.split(step)[0]))
