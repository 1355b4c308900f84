"""Tidying a step's text, and telling steps from warnings and filler."""

import re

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


def is_filler(text: str) -> bool:
    return bool(_FILLER.fullmatch(text))
