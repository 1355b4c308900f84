"""How people talk about steps: idle words, and "if you like"."""

import re

from scriptgraph.text.words import WORDS, stems


def is_idle(remark: str) -> bool:
    """Whether it names nothing, as `ok, done` does not."""
    return set(re.findall(r"[\w']+", remark.casefold().replace("’", "'"))) <= WORDS["idle"]


_LEFT_OPEN = re.compile(
    r"\bif you(?:'d| would)? (?:like|want|wish|prefer|choose|fancy)\b"
    r"(?! (?:to )?(?:it|them|the|this|that|an?|your|my)\b)"  # "if you like it sweet" only says how
    r"|(?<!not )\boptional(?:ly)?\b|\bif desired\b|\bup to you\b"
    r"|(?:\bnot|n't) (?:strictly |really )?(?:necessary|essential|required)\b(?! to)"
    r"|\byou don't (?:really )?(?:have|need) to(?= ?(?:[.,;!]|$)| but| do (?:this|that|it\b))"
    r"|\b(?:can|could|free to)(?: \w+)? (?:skip|omit|leave (?:it|this|that) out)\b"
)
_LOOKS_AHEAD = re.compile(r",? you (?:can|could|may|might)\b")
_LOOKS_BACK = re.compile(
    r"(?:but |and )?(?:this|that|it|only if|optional|you don't \w+ to|you can skip|feel free to skip)\b"
)


def _plain(text: str) -> str:
    return text.casefold().replace("’", "'")


def leaves_it_open(quote: str, step: str) -> bool:
    """Whether words such as "if you like" go with this step, and not with another that the quote also holds."""
    sentences = re.split(r"(?<=[.!?]) ", _plain(quote))
    own = stems(step)
    at = max(range(len(sentences)), key=lambda at: len(stems(sentences[at]) & own))
    about_it = " ".join([sentences[at], *filter(_LOOKS_BACK.match, sentences[at + 1 : at + 2])])
    for hedge in _LEFT_OPEN.finditer(about_it):
        earlier = about_it[: hedge.start()]
        later = about_it[hedge.end() :]
        if not _LOOKS_AHEAD.match(later) or len(stems(later) & own) >= len(stems(earlier) & own):
            return True
    return False
