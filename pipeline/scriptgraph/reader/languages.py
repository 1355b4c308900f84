"""Captions in another language than the steps."""

from collections.abc import Sequence
from dataclasses import replace

from scriptgraph.networks.encoder import Embed, Scale
from scriptgraph.reader.passages import Speech
from scriptgraph.text.words import english_share, stems, words

OTHER_LANGUAGE = (
    "captions are in another language than the steps: set speech.translate, or a multilingual encoder.model"
)
_SHARED = 0.2  # of the steps' words: a video that says fewer may be in another language
_SAME_WORD = 0.85


def _text(video: Speech) -> str:
    return " ".join(passage.text for passage in video.passages)


def shares_few_words(video: Speech, steps: Sequence[str]) -> bool:
    named = stems(" ".join(steps))
    return len(named & set().union(*video.said)) < _SHARED * len(named)


def in_another_language(video: Speech, steps: Sequence[str]) -> bool:
    """Whether one of the two is English and the other is not."""
    return abs(english_share(_text(video)) - english_share(" ".join(steps))) > 0.35


def glossed(video: Speech, steps: Sequence[str], scale: Scale, embed: Embed) -> Speech:
    """The video with, for each passage, the steps' words that the encoder takes its own words to mean."""
    theirs, ours = (sorted({word for word in words(text) if len(word) > 2}) for text in (_text(video), " ".join(steps)))
    if not (theirs and ours):
        return video
    likeness = scale.likeness(embed(theirs) @ embed(ours).T)
    meaning = {word: ours[row.argmax()] for word, row in zip(theirs, likeness) if row.max() >= _SAME_WORD}
    gloss = (" ".join(meaning.get(word, word) for word in words(part.text)) for part in video.passages)
    return replace(video, gloss=tuple(gloss))
