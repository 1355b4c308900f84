"""Running the reader: on the CPU, without torch, and for a video only once."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import chunked
from scipy.special import softmax

from scriptgraph.compute import in_shares, open_executor
from scriptgraph.networks.backends import exported, open_session, run_by_length
from scriptgraph.networks.chat import Chat
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import Params
from scriptgraph.progress import progress
from scriptgraph.reader.interface import Meaning, Reader, Situation, Verdicts, Voice
from scriptgraph.reader.language_model import ChatReader
from scriptgraph.reader.pairs import BASE, DENIES, NEITHER, REVISION, SAYS, WEIGHTS, PairTokenizer
from scriptgraph.reader.passages import Speech, quote
from scriptgraph.storage.cache import Cache, digest, digest_files
from scriptgraph.storage.hub import fetch
from scriptgraph.storage.versions import result_key

Pair = tuple[str, str]  # some words, and a step
CALIBRATION = Path(__file__).with_name("calibration.json")
_EXPORTER = "scriptgraph.reader.network"
# pairs that one worker reads at a time
_A_SHARE = 16
_SHARES_A_WRITE = 64
_loading = threading.Lock()


@cache
def _loaded(weights: Path, int8: bool) -> tuple[Any, PairTokenizer]:
    base = fetch(BASE, REVISION, by_choice=False).folder
    remedy = "Install scriptgraph again."
    folder = exported(_EXPORTER, "the reader", digest_files(weights), base, weights, remedy=remedy)
    return open_session(folder, int8), PairTokenizer(base)


@cache
def _identity(int8: bool, weights: str | None) -> str:
    return result_key("reading", version("onnxruntime"), int8, weights)


def logits(pairs: Sequence[Pair], voice: Voice, int8: bool = True, weights: Path | None = None) -> np.ndarray:
    """[pairs, 3], uncalibrated. Of a long pair's pieces, the one that has most to say counts."""
    if not pairs:
        return np.zeros((0, 3), dtype=np.float32)
    with _loading:
        session, tokenize = _loaded(weights or WEIGHTS, int8)
    pieces = [tokenize(words, step, voice) for words, step in pairs]
    # In 8 bits a result depends on the rest of its batch, and on one core a batch is no faster than its pairs alone.
    found = run_by_length(session, [piece for own in pieces for piece in own], batch=1)
    silent = softmax(found, axis=1)[:, NEITHER]
    edges = np.cumsum([0, *map(len, pieces)])
    return found[[first + silent[first:stop].argmin() for first, stop in pairwise(edges)]]


class TrainedReader:
    """Gives chances [pairs, 3] that words say nothing of a step, say it, or deny it:

    chances = softmax(scale * logits + bias), with a scale and biases for each voice
    """

    def __init__(
        self,
        int8: bool = True,
        cache: Cache | None = None,
        executor: Executor | None = None,
        weights: Path | None = None,
    ) -> None:
        self._logits = partial(logits, int8=int8, weights=weights)
        self._cache = cache or Cache()
        self._map = executor.map if executor else map
        self._settings = int8, weights and digest_files(weights)
        self.calibration: dict[str, list[float]] = json.loads(CALIBRATION.read_bytes())

    def _read(self, pairs: Sequence[Pair], voice: Voice) -> np.ndarray:
        """Each pair is cached by itself, so a changed step costs only its own pairs."""
        identity = self._cache.folder and _identity(*self._settings)
        keys = {pair: digest(identity, voice.name, pair) for pair in pairs}
        known = self._cache.get(keys.values())
        shares = in_shares([pair for pair, key in keys.items() if key not in known], _A_SHARE)
        read = progress(self._map(partial(self._logits, voice=voice), shares), "reading", len(shares))
        for some in chunked(zip(shares, read), _SHARES_A_WRITE):
            fresh = {keys[pair]: row.tobytes() for share, rows in some for pair, row in zip(share, rows)}
            self._cache.put(fresh)
            known |= fresh
        found = np.frombuffer(b"".join(known[keys[pair]] for pair in pairs), np.float32).reshape(-1, 3)
        scale, *biases = self.calibration[voice.name.replace("TRAINEE", "NARRATOR")]
        return softmax(scale * found + np.array([0, *biases]), axis=1) if pairs else found

    def against(self, words: str, steps: Sequence[str], voice: Voice) -> np.ndarray:
        """The same words, with each of the steps."""
        return self._read([(words, step) for step in steps], voice)

    def videos(self, videos: Sequence[Sequence[Pair]]) -> list[np.ndarray]:
        chances = self._read([pair for pairs in videos for pair in pairs], Voice.NARRATOR)
        return [chances[first:stop] for first, stop in pairwise(np.cumsum([0, *map(len, videos)]))]

    def hear(
        self, videos: Sequence[Speech], task: str, steps: Sequence[str], voice: Voice, shortlists: Sequence[np.ndarray]
    ) -> list[Verdicts]:
        pairs = []
        heard = []
        for video, shortlist in zip(videos, shortlists):
            wording = video.wording
            pairs.append([(quote(wording, at), steps[step]) for at, step in np.argwhere(shortlist).tolist()])
        for shortlist, chances in zip(shortlists, self.videos(pairs)):
            says = np.zeros(shortlist.shape, np.float32)
            denies = np.zeros(shortlist.shape, np.float32)
            says[shortlist] = chances[:, SAYS]
            denies[shortlist] = chances[:, DENIES]
            heard.append(Verdicts(says, denies))
        return heard

    def understand(self, remark: str, task: str, steps: Sequence[str], situation: Situation) -> Meaning:
        from scriptgraph.reader.remarks import by_the_heads

        return by_the_heads(remark, steps, situation, self)


def names_step(name: str, step: str) -> bool:
    """Whether these words more likely mean that step than not."""
    return bool(TrainedReader().against(name, [step], Voice.NAME)[0, SAYS] >= 0.5)


@dataclass(frozen=True, slots=True)
class Listener:
    """The networks that hear narration, ready to run."""

    encoder: Encoder
    reader: TrainedReader
    executor: Executor
    params: Params
    chat: Chat | None = None

    @property
    def chosen_reader(self) -> Reader:
        """The language model, where the settings have it read, and else the trained reader."""
        return ChatReader(self.chat, self.reader) if self.chat and self.params.llm.reads else self.reader


def reader_of_remarks(params: Params) -> Reader:
    """As `Listener.chosen_reader`, for a conversation, which needs no executor and has no end."""
    trained = TrainedReader()
    return ChatReader(Chat(params.llm), trained) if params.llm.model and params.llm.reads else trained


@contextmanager
def open_listener(params: Params, cache: Cache | None = None) -> Iterator[Listener]:
    chat = Chat(params.llm) if params.llm.model else None
    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, cache, executor)
        reader = TrainedReader(params.encoder.int8, cache, executor)
        try:
            yield Listener(encoder, reader, executor, params, chat)
        finally:
            if chat:
                chat.report()
