"""How some words and a step are put to the network, in training and in use."""

from enum import Enum
from pathlib import Path

from tokenizers import Tokenizer

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
WEIGHTS = Path(__file__).with_name("weights.safetensors")
NEITHER, SAYS, DENIES = range(3)  # the network's outputs
# tokens
_PIECE = 72
_OVERLAP = 24

Tokens = tuple[list[int], list[int]]  # ids, and for each the side that it is on


class Voice(Enum):
    """Who speaks, since that decides what counts as saying a step. The value is the word that the network is given."""

    NARRATOR = "video"  # tells the viewer to do it, or is doing it: "now we'll drain it"
    FOLLOWER = "reply"  # has done it: "I drained it", but not "now I'll drain it"
    NAME = "title"  # means that step, done or not: "drain tank", "should I drain it?"


class PairTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def _pieces(self, text: str) -> list[list[int]]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [ids[first : first + _PIECE] for first in range(0, max(len(ids) - _OVERLAP, 1), _PIECE - _OVERLAP)]

    def __call__(self, words: str, step: str, voice: Voice) -> list[Tokens]:
        """`[CLS] voice step [SEP] words [SEP]`: once or, where either text is long, for each pair of their pieces."""
        start, speaker, end = self._tokenizer.encode(voice.value).ids
        return [
            ([start, speaker, *first, end, *second, end], [0] * (len(first) + 3) + [1] * (len(second) + 1))
            for first in self._pieces(step)
            for second in self._pieces(words)
        ]
