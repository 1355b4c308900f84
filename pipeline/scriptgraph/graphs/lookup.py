"""Finding the step that somebody means, by its words. No model is loaded."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz import fuzz
from simplemma import lemmatize

from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.wording import contradicts, stems, words

_ENOUGH, _CLEAR_LEAD, _TYPO = 0.4, 0.03, 82


def _roots(text: str) -> set[str]:
    """People tell what they did in the past tense, and no stemmer takes "chose" to "choose"."""
    return stems(" ".join(lemmatize(word, lang="en") for word in words(text)))


def _agreement(said: set[str], step: set[str], uses: Counter[str]) -> float:
    """Mostly the share of the said words that the step holds, rare words counting most."""
    shared = {word for word in step if any(fuzz.ratio(word, other) >= _TYPO for other in said)}
    unknown = sum(not any(fuzz.ratio(word, other) >= _TYPO for other in uses) for word in said)
    found = sum(1 / uses[word] for word in shared)
    wanted = (
        sum(1 / uses[word] for word in uses if any(fuzz.ratio(word, other) >= _TYPO for other in said)) + unknown / 2
    )
    return 0.8 * found / (wanted or 1) + 0.2 * len(shared) / (len(step) or 1)


def find_step(said: str | int, steps: Sequence[str]) -> int:
    if isinstance(said, int):
        if not 0 <= said < len(steps):
            raise ScriptgraphError(f"There is no step {said}. Ids go from 0 to {len(steps) - 1}.")
        return said
    if same := [step for step, text in enumerate(steps) if text == said or (words(text) == words(said) != [])]:
        return same[0]
    uses = Counter(word for text in steps for word in _roots(text))
    scores = [_agreement(_roots(said), _roots(text), uses) * (0.3 if contradicts(said, text) else 1) for text in steps]
    ranked = sorted(range(len(steps)), key=lambda step: -scores[step])
    best, runner_up = [*(scores[step] for step in ranked), 0.0][:2]
    if best >= _ENOUGH and best - runner_up >= _CLEAR_LEAD:
        return ranked[0]
    trouble = "could be more than one step" if best >= _ENOUGH else "is like no step"
    nearest = "; ".join(f"{step}: {steps[step]}" for step in ranked[:3])
    raise ScriptgraphError(f"{said!r} {trouble}. Give an id, or words nearer to one of these. {nearest}")
