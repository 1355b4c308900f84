"""The time that a step's own words, or a narrator's, say it takes."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from itertools import dropwhile, pairwise

from text_to_num import alpha2digit

from scriptgraph.text.words import WORDS, stem_list, stems

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week)s?\b"
_NUMBER = r"(?:\d{1,4} )?\d/[1-9]|\d{1,4}(?:[.,]\d\d?)?"
_AS_NUMBERS = (  # what `alpha2digit` leaves in words
    (rf"\b(?:an? )?half (?:an? )?(?={_UNIT})", "1/2 "),
    (rf"\b(?:a )?quarter (?:of an )?(?={_UNIT})", "1/4 "),
    (rf"\ban? (?={_UNIT})(?!second\b)", "1 "),
    (rf"\banother (?={_UNIT})", "another 1 "),
    (r"(\d) and (1/[24])", r"\1 \2"),
    (rf"(\d) ({_UNIT}) and a half", r"\1 1/2 \2"),
    (r"\bbetween ([^,;]{1,20}) and ", r"\1 to "),
)
_DURATION = re.compile(
    rf"(?P<lead>\b(?:within|every|once|twice|times|per|after|first|last|final) )?(?<![\w.,/-])"
    rf"(?:(?P<low>{_NUMBER}) ?(?P<low_unit>{_UNIT})?(?: to | or | ?[-–] ?))?"
    rf"(?P<high>{_NUMBER})(?: more)?[ -]?(?P<unit>{_UNIT})(?P<tail> (?:before|ahead|in advance|of (?!\w+ing\b)))?"
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_OTHERWISE = re.compile(
    r"\b(?:or|if|otherwise|instead|up to)\b(?!.*\b(?:then|another)\b)"
)  # between a time and its alternative
_BOUNDS = {
    "at least": rf"(?:at least|minimum of|no less than) (?:\S+ ){{1,3}}{_UNIT}|{_UNIT},? (?:or more|or longer|minimum)",
    "up to": rf"(?:up to|at most|maximum of|no \w+ than) (?:\S+ ){{1,3}}{_UNIT}|{_UNIT},? (?:or less|at most)",
}
_SHOWN_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_AFTER_THE_OBJECT = re.compile(r"\b(?:for|in|into|on|at|over|with|under|to|about|around|another)\b")
_CLAUSE = re.compile(r"[.!?;] |\b(?:and|but|so|then|until|when|while|after|before|because)\b")
_HOW_LONG = re.compile(r"\b(?:for|about|around|another|least|approximately)\b(?: \w+){0,2} $")  # not "in a minute"
_PARTICLES = stems("up down off out just there here now again slightly completely gently well")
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
    """Each with the words before it. "Every minute", "an hour before" and "6 hours of sun" are no step's time."""
    for one in _DURATION.finditer(plain):
        if not (one["lead"] or one["tail"]):
            high = _seconds(one["high"], one["unit"])
            low = _seconds(one["low"], one["low_unit"] or one["unit"]) if one["low"] else high
            yield plain[: one.start()], min(low, high), max(low, high)


def stated_seconds(text: str) -> tuple[float, float] | None:
    """The least and the most that a written step takes. Its times add up, but for asides and alternatives."""
    plain = _in_numbers(text)
    spans = list(_spans(_ASIDE.sub("", plain))) or list(_spans(plain))
    if not spans:
        return None
    _, low, high = spans[0]
    for (earlier, *_), (before, least, most) in pairwise(spans):
        if _OTHERWISE.search(_DURATION.sub("", before[len(earlier) :])):
            high = max(high, most)
        else:
            low += least
            high += most
    return low, high


def spoken_seconds(quote: str, step: str) -> tuple[float, float] | None:
    """A quote often runs on into the next step, so a time counts only in a clause that names this one."""
    own = stem_list(step)
    verbs = set(own[1:] if WORDS["letting"].intersection(own[:1]) else own[:1])
    for before, low, high in _spans(_in_numbers(quote)):
        clause = _CLAUSE.split(before)[-1]
        said = clause.split()[-_LONGEST_CLAUSE:]
        from_the_verb = " ".join(dropwhile(lambda word: not stems(word) & verbs, said))
        acted_on = set(stem_list(_AFTER_THE_OBJECT.split(from_the_verb)[0])[1:]) - _PARTICLES
        # "Melt it" may be of the caramels, but "melt your chocolate" is not.
        is_this_step = (
            acted_on.intersection(own) or not acted_on
            if from_the_verb
            else len(stems(" ".join(said)).intersection(own)) > 1
        )
        if _HOW_LONG.search(clause) and is_this_step:
            return low, high
    return None


def bound_in(words: str) -> str:
    """`at least` or `up to`, if the words give their time so."""
    return next((bound for bound, pattern in _BOUNDS.items() if re.search(pattern, words.casefold())), "")


def lasting(low: float, high: float, words: str = "") -> str:
    """Seconds as people say them, such as `8 to 10 minutes`, with the bound of the `words` that gave them."""
    unit = next((unit for unit, size in _SHOWN_UNITS.items() if low >= size and low % (size / 2) == 0), "second")
    amounts = dict.fromkeys(f"{round(seconds / _SHOWN_UNITS[unit], 1):g}" for seconds in (low, high))
    bound = bound_in(words) if low == high or bound_in(words) == "at least" else ""
    return f"{bound} {' to '.join(amounts)} {unit}{'' if high == _SHOWN_UNITS[unit] else 's'}".strip()
