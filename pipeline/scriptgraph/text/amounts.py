"""The numbers, amounts, settings and times that a text states."""

import re

from text_to_num import alpha2digit

from scriptgraph.text.words import WORDS

_NUMBER = r"\d+(?:[.,/]\d+)?"
_QUANTITY = rf"(?:{_NUMBER}|half|quarters?)"
_UNIT = rf"(?:{'|'.join(sorted(WORDS['units']))})(?:e?s)?\b"
_AMOUNT = rf"\b{_QUANTITY}(?:[ -](?:{_QUANTITY}|to|or|by|and|of|an?))*[ -]?{_UNIT}(?: {_UNIT})?"
_SETTING = r"\b(?:(?:low|medium|high|full)(?:est)?[ -](?:to )?)+(?:heat|flame|power|speed|setting|torque)\b"


def in_digits(text: str) -> str:
    return str(alpha2digit(text.casefold(), "en", threshold=0))


def numbers(text: str) -> set[str]:
    """In digits, however they are written."""
    return set(re.findall(_NUMBER, in_digits(text)))


def amounts(text: str) -> list[str]:
    """Such as `2 cups`, `10 to 15 minutes` and `medium heat`."""
    return re.findall(f"{_AMOUNT}|{_SETTING}", in_digits(text))
