"""Finding the step that somebody means, by its words. No model is loaded."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral

from rapidfuzz import fuzz, process
from simplemma import is_known, lemmatize

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.records import Route, first_occurrences
from scriptgraph.core.remarks import is_idle, reports
from scriptgraph.core.wording import contradicts, stems, words

_ENOUGH, _CLEAR_LEAD, _TYPO = 0.4, 0.03, 82


def roots(text: str) -> set[str]:
    """People tell what they did in the past tense, and no stemmer takes "chose" to "choose"."""
    return stems(" ".join(lemmatize(word, lang="en") for word in words(text)))


def respelled(text: str, known: Collection[str]) -> set[str]:
    """Its roots, with typos put right. A real word is no typo: batter is not butter."""
    found = set()
    for word in words(text):
        for root in roots(word):
            mistyped = root not in known and not is_known(word, lang="en")
            nearest = mistyped and process.extractOne(root, sorted(known), scorer=fuzz.ratio, score_cutoff=_TYPO)
            found.add(nearest[0] if nearest else root)
    return found


def _agreement(said: set[str], step: set[str], uses: Counter[str]) -> float:
    """Mostly the share of the said words that the step holds, rare words counting most."""
    wanted = sum(1 / uses[word] if word in uses else 0.5 for word in said)
    return 0.8 * sum(1 / uses[word] for word in said & step) / (wanted or 1) + 0.2 * len(said & step) / (len(step) or 1)


def _same(said: str, steps: Sequence[str]) -> list[int]:
    return [step for step, text in enumerate(steps) if text == said or (words(text) == words(said) != [])]


def find_step(said: str | int, steps: Sequence[str]) -> int:
    if not isinstance(said, str):
        if not isinstance(said, Integral) or not 0 <= said < len(steps):
            raise ScriptgraphError(f"There is no step {said}. Ids go from 0 to {len(steps) - 1}.")
        return int(said)
    if same := _same(said, steps):
        return same[0]
    uses = Counter(word for text in steps for word in roots(text))
    meant = respelled(said, uses)
    scores = [_agreement(meant, roots(text), uses) * (0.3 if contradicts(said, text) else 1) for text in steps]
    ranked = sorted(range(len(steps)), key=lambda step: -scores[step])
    best, runner_up = [*(scores[step] for step in ranked), 0.0][:2]
    if best >= _ENOUGH and best - runner_up >= _CLEAR_LEAD:
        return ranked[0]
    trouble = "could be more than one step" if best >= _ENOUGH else "is like no step"
    nearest = "; ".join(f"{step}: {steps[step]}" for step in ranked[:3])
    raise ScriptgraphError(f"{said!r} {trouble}. Give an id, or words nearer to one of these. {nearest}")


def find_path(done: Iterable[str | int], steps: Sequence[str]) -> Route:
    """What is denied, asked or only intended is left out, unless a step is worded so."""
    path = []
    for said in [done] if isinstance(done, str) else done:
        if isinstance(said, str) and not is_idle(said.casefold()) and not _is_part_of_a_step(said, steps):
            if told := [report for report in reports(said) if not is_idle(report)]:
                path.append(find_step(" ".join(told), steps))
        else:
            path.append(find_step(said, steps))
    return first_occurrences(path)


def _is_part_of_a_step(said: str, steps: Sequence[str]) -> bool:
    return (
        "?" not in said and any(f" {' '.join(words(said))} " in f" {' '.join(words(text))} " for text in steps)
    ) or said in steps
