"""The time that a step's own words, or a narrator's, say it takes."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from text_to_num import alpha2digit

from scriptgraph.text.words import WORDS, stem_list, stems

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week)s?\b"
_NUMBER = r"(?:\d{1,4} )?\d/[1-9]|\d{1,4}(?:[.,]\d\d?)?"
_AS_NUMBERS = (  # what `alpha2digit` leaves in words
    (rf"\b(?:an? )?half (?:an? )?(?={_UNIT})", "1/2 "),
    (rf"\b(?:a )?quarter (?:of an )?(?={_UNIT})", "1/4 "),
    (rf"\ban? (?={_UNIT})(?!second\b)", "1 "),
    (r"(\d) and (1/[24])", r"\1 \2"),
    (rf"(\d) ({_UNIT}) and a half", r"\1 1/2 \2"),
    (r"\bbetween ([^,;]{1,20}) and ", r"\1 to "),
)
_DURATION = re.compile(
    rf"(?P<lead>\b(?:within|every|once|twice|times|per) )?(?<![\w.,/-])"
    rf"(?:(?P<low>{_NUMBER}) ?(?P<low_unit>{_UNIT})?(?: to | or | ?[-–] ?))?"
    rf"(?P<high>{_NUMBER})(?: more)?[ -]?(?P<unit>{_UNIT})(?P<tail> (?:before|ahead|in advance))?"
)
_CLAUSE = re.compile(r"[.!?;] |\b(?:and|but|so|then|until|when|while|after|before|because)\b")
_HOW_LONG = re.compile(r"\b(?:for|about|around|another|least|approximately)\b(?: \w+){0,2} $")  # not "in a minute"
_LONGEST_CLAUSE = 14  # words


def _seconds(number: str, unit: str) -> float:
    return float(sum(map(Fraction, number.replace(",", ".").split())) * _SECONDS[unit[0]])


def _in_numbers(text: str) -> str:
    plain = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾])", " ", text)).replace("⁄", "/").casefold()
    # "Twenty second" is a time here, and no ordinal.
    plain = alpha2digit(re.sub(r"(?<!\ba )\bsecond\b", "sec", re.sub(f"-(?={_UNIT})", " ", plain)), "en", threshold=0)
    for words, number in _AS_NUMBERS:
        plain = re.sub(words, number, plain)
    return plain


def _spans(plain: str) -> Iterator[tuple[str, float, float]]:
    """Each with the words before it. "Within 2 days", "every minute" and "an hour before" are not how long it takes."""
    for one in _DURATION.finditer(plain):
        if not (one["lead"] or one["tail"]):
            high = _seconds(one["high"], one["unit"])
            low = _seconds(one["low"], one["low_unit"] or one["unit"]) if one["low"] else high
            yield plain[: one.start()], min(low, high), max(low, high)


def stated_seconds(text: str) -> tuple[float, float] | None:
    """The least and the most that a written step takes."""
    spans = list(_spans(_in_numbers(text)))
    return (sum(low for _, low, _ in spans), sum(high for *_, high in spans)) if spans else None


def spoken_seconds(quote: str, step: str) -> tuple[float, float] | None:
    """A quote often runs on into the next step, so a time counts only in a clause that names this one."""
    if not re.search(_UNIT, quote, re.IGNORECASE):
        return None
    own = stem_list(step)
    verbs = set(own[1:] if WORDS["letting"].intersection(own[:1]) else own[:1])
    for before, low, high in _spans(_in_numbers(quote)):
        clause = _CLAUSE.split(before)[-1]
        named = stems(" ".join(clause.split()[-_LONGEST_CLAUSE:]))
        if _HOW_LONG.search(clause) and (named & verbs or len(named.intersection(own)) > 1):
            return low, high
    return None
