"""How some words and a step are put to the network, in training and in use."""

from pathlib import Path

from tokenizers import Tokenizer

from scriptgraph.reader.interface import Voice

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
WEIGHTS = Path(__file__).with_name("weights.safetensors")
NEITHER, SAYS, DENIES = range(3)  # the network's outputs
# tokens
_PIECE = 72
_OVERLAP = 24

Tokens = tuple[list[int], list[int]]  # ids, and for each the side that it is on


_SPEAKERS = {Voice.NARRATOR: "video", Voice.TRAINEE: "video", Voice.FOLLOWER: "reply", Voice.NAME: "title"}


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
        start, speaker, end = self._tokenizer.encode(_SPEAKERS[voice]).ids
        return [
            ([start, speaker, *first, end, *second, end], [0] * (len(first) + 3) + [1] * (len(second) + 1))
            for first in self._pieces(step)
            for second in self._pieces(words)
        ]
