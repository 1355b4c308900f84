"""The time that a step's own words say it takes."""

import re
import unicodedata
from fractions import Fraction

_WORDS = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40}
_WORDS |= {"forty-five": 45, "fifty": 50, "sixty": 60, "ninety": 90}
_WORDS |= {
    word: value
    for value, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_NUMBER = rf"(?:\d{{1,4}} )?\d/[1-9]|\d{{1,4}}(?:[.,]\d\d?)?|{'|'.join(sorted(_WORDS, key=len, reverse=True))}"
_DURATION = re.compile(
    rf"(?P<lead>\b(?:within|every|once|twice|times|per) )?(?<![\w.,/-])"
    rf"(?P<low>{_NUMBER})(?:(?: to | or | ?[-–] ?)(?P<high>{_NUMBER}))?"
    r"(?: more)?[ -]?(?P<unit>sec(?:ond)?|min(?:ute)?|hour|hr|day|week)s?\b(?P<tail> (?:before|ahead|in advance))?"
)


def _number(text: str) -> float:
    return float(_WORDS.get(text) or sum(map(Fraction, text.replace(",", ".").split())))


def stated_seconds(text: str) -> tuple[float, float] | None:
    """The least and the most. "Within 2 days", "every minute" and "an hour before" are not how long the step takes."""
    plain = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾])", " ", text)).replace("⁄", "/").casefold()
    spans = [
        (_number(found["low"]) * (unit := _SECONDS[found["unit"][0]]), _number(found["high"] or found["low"]) * unit)
        for found in _DURATION.finditer(plain)
        if not (found["lead"] or found["tail"] or (found["low"], found["unit"]) == ("a", "second"))
    ]
    return (sum(low for low, _ in spans), sum(high for _, high in spans)) if spans else None
