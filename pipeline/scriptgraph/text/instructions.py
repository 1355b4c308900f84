"""How written instructions are worded: a step's plain text, warnings and filler, menus, and where a method ends."""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise
from statistics import fmean

from more_itertools import split_after, split_before

from scriptgraph.records import Pair, Route
from scriptgraph.text.words import WORDS, one_line, stem_list, stems, words

_WARNING = re.compile(
    r"(?:if [^,]+, )?(?:don'?t|do not|never|avoid|beware|be careful|take care|warning|caution|"
    r"(?:make sure|ensure|be sure) (?:that )?(?:no|not|you (?:are not|aren't|don't|do not)))\b",
    re.IGNORECASE,
)
_ASKS_FOR_WORK = re.compile(
    r"(?:n'?t|not|never|avoid)(?: ever| to)? (?:forget|fail|neglect|skip|omit|overlook|miss|hesitate|be afraid)"
    r"|\b(?:be careful|take care) to (?!not|never|avoid)|\bby \w+ing\b"
    r"|\b(?:always|remember to|instead,|[,;.] (?:and )?then)\s",
    re.IGNORECASE,
)
_FILLER = re.compile(r"(?:finished|done|you're done|all done|the end|enjoy|voila|that's it)?", re.IGNORECASE)


def clean(text: str) -> str:
    text = text.translate(str.maketrans("‘’“”", "''\"\""))
    text = re.sub(r"^\s*(?:step\s*\d+\s*[.:)-]?|\d+[.)]|[-*•])\s+", "", text, flags=re.IGNORECASE)
    text = re.sub(r"\([^()]*(?:\)|$)|\[[^\[\]]*\]", " ", text)  # asides, and the unclosed ones of a cut headline
    if text.count('"') % 2:
        text = text.replace('"', "")
    text = re.sub(r" ([,.;:])", r"\1", " ".join(text.split())).strip(" ,.;:!")
    text = re.sub(r"^(?:for best results|first|next|then|now|finally), ", "", text, flags=re.IGNORECASE)
    return text[:1].upper() + text[1:]


def is_warning(text: str) -> bool:
    """Whether it only says what not to do. `Never forget to open the vent` asks for something to be done."""
    plain = text.replace("’", "'")
    return bool(_WARNING.match(plain)) and not _ASKS_FOR_WORK.search(plain)


_HARM = re.compile(
    r"\b(?:gloves|goggles|respirator|(?:dust|face) mask|protective|(?:eye|ear|hearing) protection|safety|ventilat\w+"
    r"|fumes|toxic|poisonous|flammable|hazard(?:ous)?\b(?! light)|danger(?:ous)?|caution|allerg\w+|injur\w+"
    r"|(?:burn|cut|hurt|shock|scald)(?:ing)? (?:yourself|your (?:hands?|fingers?|skin))|electric(?:al)? shock|first aid"
    r"|(?:turn|shut|switch) off the (?:power|gas|electricity)|out of (?:the )?reach|unplug|escape route)\b",
    re.IGNORECASE,
)


def is_precaution(text: str) -> bool:
    """Whether it guards against harm, as `Wear gloves` does. Videos seldom bother to say such a step."""
    return bool(_HARM.search(text))


def precautions_in(prose: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?])[,;]?\s+|\n", prose) if is_precaution(prose) else []
    return [one_line(sentence).strip(",; ") for sentence in sentences if is_precaution(sentence)]


def is_filler(text: str) -> bool:
    return bool(_FILLER.fullmatch(text))


_OPTIONAL = re.compile(
    r"[(\[]\s*optional(?:ly)?\s*[)\]]|^\W*optional(?:ly\b|\s*[:,.–—-])|[,;–—-]\s*optional\W*$"
    # "Add the milk, and syrup if desired" leaves only the syrup open.
    r"|^(?:(?!, \w+ \w+ \w|\band\b).)*\bif (?:desired|you(?:['’]d| would)? (?:like|wish|prefer))\b(?! it| your)",
    re.IGNORECASE,
)


def is_optional(text: str) -> bool:
    """Whether a step's author marks it so."""
    return bool(_OPTIONAL.search(text))


_CLOSING = re.compile(r"(?:^|\band )(?:serve|enjoy|eat)\b", re.IGNORECASE)
_OPTION = re.compile(r"(?:use|utili[sz]e|try)\b", re.IGNORECASE)
_OR = re.compile(r"(?:or|alternatively)\b", re.IGNORECASE)
_JOB = re.compile(r"\b(?:to|for|on) \w+", re.IGNORECASE)


def menu_of(steps: Sequence[str]) -> Route:
    """Steps such as `Use vinegar`, `Use a brush` and `Try steam`, which read like options and not like a sequence.

    That is only a guess, which videos that do several of them overrule.
    """
    options = [place for place, step in enumerate(steps) if _OPTION.match(step)]
    # `Use a saw to cut` and `Use glue to join` are tools for different jobs, and both are needed.
    jobs = {found[0].lower() for place in options if (found := _JOB.search(steps[place]))}
    return tuple(options) if len(jobs) <= 1 else ()


def either_or(steps: Sequence[str]) -> list[Pair]:
    """The pairs of which their author says that one will do, by starting a step with `Or`."""
    runs = split_before(range(len(steps)), lambda step: not _OR.match(steps[step]))
    return [pair for run in runs for pair in combinations(run, 2)]


_NAMES_A_METHOD = re.compile(r"(?:method|option|way|alternative|approach|version) (?:#?\d|[a-z]\b|one|two|three)", re.I)
_MIN_METHOD_STEPS = 3


def names_a_method(heading: str) -> bool:
    return bool(_NAMES_A_METHOD.match(heading))


def rival_methods(steps: Sequence[str], task: str) -> list[Route]:
    """The stretches of an article that serves its dish, and then works on the same things anew."""

    def starts_again(first: Route, later: Route) -> bool:
        things = stems(" ".join(steps[place] for place in later)) - stems(task)
        again = [bool(things.intersection(stem_list(steps[place])[1:])) for place in first[:-1]]
        return min(len(first), len(later)) >= _MIN_METHOD_STEPS and fmean(again) >= 2 / 3

    stretches = map(tuple, split_after(range(len(steps)), lambda place: bool(_CLOSING.search(steps[place]))))
    return list(dict.fromkeys(stretch for pair in pairwise(stretches) if starts_again(*pair) for stretch in pair))


def keeps_meaning(original: str, rewrite: str) -> bool:
    """A rewrite may only leave words out, and not the verb, its object or a negation.

    Cosine is no guard: broken rewrites score as high as good ones.
    """
    before = words(original)
    after = words(rewrite)
    remaining = iter(before)
    in_order = all(word in remaining for word in after)
    opening = stems(" ".join(before[:4]))
    ends_well = bool(after) and bool(stems(after[-1]))
    keeps_enough = opening <= stems(rewrite) and WORDS["decisive"] & set(before) <= set(after)
    return in_order and ends_well and keeps_enough and len(after) < len(before)
