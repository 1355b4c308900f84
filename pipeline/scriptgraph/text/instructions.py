"""How written instructions are worded: a step's plain text, warnings and filler, menus, and where a method ends."""

import re
from collections.abc import Sequence

from scriptgraph.records import Route
from scriptgraph.text.words import WORDS, one_line, stem_list, stems, words

_WARNING = re.compile(
    r"^(?:if [^,]+, )?(?:don'?t|do not|never|avoid|beware|be careful|take care|warning|caution|"
    r"(?:make sure|ensure|be sure) (?:that )?(?:no|not|you (?:are not|aren't|don't|do not)))\b",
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
    return bool(_WARNING.match(text))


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
    r"[(\[]\s*optional(?:ly)?\s*[)\]]|^\W*optional(?:ly\b|\s*[:,.–—-])|[,;–—-]\s*optional\W*$", re.IGNORECASE
)


def is_optional(text: str) -> bool:
    """Whether a step's author marks it so."""
    return bool(_OPTIONAL.search(text))


_CLOSING = re.compile(r"(?:^|\band )(?:serve|enjoy|eat)\b", re.IGNORECASE)
_OPTION = re.compile(r"(?:use|utili[sz]e|try)\b", re.IGNORECASE)
_WITH_A_PURPOSE = re.compile(r"\bto (\w+)", re.IGNORECASE)


def option_runs(steps: Sequence[str]) -> list[range]:
    """Stretches such as `Use vinegar`, `Use a brush`, `Try steam`, which read like a menu and not a sequence.

    That is only a guess, so it keeps no step off a path. It gives them no order; videos can make them a choice.
    """
    runs: list[list[int]] = []
    for place, step in enumerate(steps):
        if _OPTION.match(step):
            if runs and place - runs[-1][-1] <= 3:
                runs[-1].append(place)
            else:
                runs.append([place])

    def is_menu(run: list[int]) -> bool:
        # `Use a saw to cut` and `Use glue to join` are tools for different jobs, and both are needed.
        purposes = {found[1].lower() for place in run if (found := _WITH_A_PURPOSE.search(steps[place]))}
        return len(run) >= 3 and len(purposes) <= 1

    return [range(run[0], run[-1] + 1) for run in runs if is_menu(run)]


def split_methods(steps: Sequence[str], restarts: Sequence[int] = ()) -> list[Route]:
    """The stretches whose order the article vouches for. A method ends where the dish is served, or at a restart."""
    menus = option_runs(steps)
    inside_menus = {place for menu in menus for place in menu}
    cuts = {place + 1 for place, step in enumerate(steps) if _CLOSING.search(step)} | set(restarts)
    bounds = sorted({0, len(steps), *cuts})
    methods = []
    for start, stop in zip(bounds, bounds[1:]):
        plain = [place for place in range(start, stop) if place not in inside_menus]
        options = [place for place in range(start, stop) if place in inside_menus]
        methods += [tuple(sorted([*plain, option])) for option in options] or [tuple(plain)]
    return methods


_NAMES_A_METHOD = re.compile(r"(?:method|option|way|alternative|approach|version) (?:#?\d|[a-z]\b|one|two|three)", re.I)
_FEWEST_STEPS = 3  # of a method


def names_a_method(heading: str) -> bool:
    return bool(_NAMES_A_METHOD.match(heading))


def starts_again(first: Sequence[str], later: Sequence[str], task: str) -> bool:
    """Whether the first steps finish the task, and the later ones work on the same things anew."""
    if min(len(first), len(later)) < _FEWEST_STEPS or not _CLOSING.search(first[-1]):
        return False
    things = stems(" ".join(later)) - stems(task)
    return 3 * sum(bool(things.intersection(stem_list(step)[1:])) for step in first[:-1]) >= 2 * (len(first) - 1)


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


_ASIDES = r"ingredients?|tools|materials|supplies|equipment|tips?|notes?|see also|references|(?:table of )?contents"
_ASIDES += r"|prerequisites|requirements|nutrition|variations|troubleshooting"
_STEPS_HEADING = re.compile(r"(?:the )?(?:steps|method|directions|instructions|procedure|preparation)\b", re.I)
WARNING_HEADING = re.compile(r"(?:warnings?|cautions?|danger|safety|precautions)\b", re.I)
LEAD_IN = re.compile(
    r"(?:step|part|(?:pro )?tip|note|warning|caution|important|optional|remember|first|next|then)\b", re.I
)


def heading_kind(heading: str, is_numbered: bool) -> str:
    """What the list under a heading holds: `steps`, `warnings`, `asides`, or nothing that the heading says."""
    if _STEPS_HEADING.match(heading):
        return "steps"
    if WARNING_HEADING.fullmatch(heading) or (WARNING_HEADING.match(heading) and not is_numbered):
        return "warnings"
    # `Dry ingredients` names things, but `Mix the dry ingredients` is a piece of work.
    is_work = is_numbered or re.search(r"\w (?:the|your|all) ", heading, re.I)
    opens_so = re.match(rf"(?:the )?(?:{_ASIDES})\b|.*\byou.{{0,6}} need", heading, re.I)
    return "asides" if opens_so or (re.search(rf"\b(?:{_ASIDES})\b", heading, re.I) and not is_work) else ""
