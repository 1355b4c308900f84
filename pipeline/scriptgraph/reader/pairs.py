"""How some words and a step are put to the network, and what it gives back, in training and in use."""

from pathlib import Path

from tokenizers import Tokenizer

from scriptgraph.reader.interface import Voice

BASE = "cross-encoder/nli-deberta-v3-xsmall"
REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
WEIGHTS = Path(__file__).with_name("weights.safetensors")

# The network's first outputs. `NAMES` is talk of the step that does not do it: a question, an intention, a preview.
NEITHER, SAYS, DENIES, WRONG, NAMES = range(5)
# Its outputs in groups, with one softmax to a group. The last three are a remark's `KINDS`.
OUTPUTS = {"verdict": slice(0, 5), "act": slice(5, 16), "question": slice(16, 23), "named": slice(23, 26)}

_CLAIMS = {Voice.NARRATOR: "you should", Voice.TRAINEE: "i now", Voice.FOLLOWER: "i did", Voice.NAME: "to"}
# With a step's tokens, a piece stays under the 128 within which the base model tells every distance apart.
_PIECE_TOKENS = 72
_STEP_TOKENS = 48
_OVERLAP_TOKENS = 24


def _pieces(ids: list[int], size: int) -> list[list[int]]:
    starts = range(0, max(len(ids) - _OVERLAP_TOKENS, 1), size - _OVERLAP_TOKENS)
    return [ids[start : start + size] for start in starts]


class PairTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def _ids(self, text: str) -> list[int]:
        """In lower case, since captions come in any."""
        return self._tokenizer.encode(text.lower(), add_special_tokens=False).ids

    def __call__(self, words: str, step: str, voice: Voice) -> list[list[int]]:
        """`[CLS] words [SEP] claim step [SEP]`: once or, where either text is long, for each pair of their pieces."""
        start, *claim, end = self._tokenizer.encode(_CLAIMS[voice]).ids
        return [
            [start, *premise, end, *claim, *hypothesis, end]
            for premise in _pieces(self._ids(words), _PIECE_TOKENS)
            for hypothesis in _pieces(self._ids(step.rstrip(".")), _STEP_TOKENS)
        ]
