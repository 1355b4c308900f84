"""Running the reader's network: on a CPU with ONNX Runtime, which spares importing torch, and on a GPU with torch."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from more_itertools import flatten
from scipy.special import softmax

from scriptgraph.compute import working_device
from scriptgraph.networks.backends import exported, open_session
from scriptgraph.reader.interface import Voice
from scriptgraph.reader.pairs import BASE, NEITHER, OUTPUTS, REVISION, PairTokenizer
from scriptgraph.storage.cache import digest_files
from scriptgraph.storage.hub import fetch

Pair = tuple[str, str]  # some words, and a step
_loading = threading.Lock()


@cache
def _loaded(weights: Path, int8: bool, device: str) -> tuple[PairTokenizer, Callable[[list[list[int]]], np.ndarray]]:
    base = fetch(BASE, REVISION, by_choice=False).folder
    if device != "cpu":
        from scriptgraph.reader.network import Network

        return PairTokenizer(base), Network(base, weights).to(device).predict
    remedy = "Install scriptgraph again."
    folder = exported("scriptgraph.reader.network", "the reader", digest_files(weights), base, weights, remedy=remedy)
    session = open_session(folder, int8)
    # In 8 bits a result depends on the rest of its batch, and on one core a batch is no faster than its pairs alone.
    return PairTokenizer(base), lambda rows: np.concatenate([session.run(None, {"ids": [ids]})[0] for ids in rows])


def logits(pairs: Sequence[Pair], voice: Voice, int8: bool, weights: Path) -> np.ndarray:
    """[pairs, outputs], uncalibrated. Of a long pair's pieces, the one that has most to say counts."""
    # An audit and the tracker read little, and 8 bits blur the near misses that they must tell apart.
    int8 = int8 and voice in (Voice.NARRATOR, Voice.NAME)
    with _loading:
        tokenize, predict = _loaded(weights, int8, working_device())
    pieces = [tokenize(words, step, voice) for words, step in pairs]
    found = predict(list(flatten(pieces)))
    silent = softmax(found[:, OUTPUTS["verdict"]], axis=1)[:, NEITHER]
    edges = np.cumsum([0, *map(len, pieces)])
    return found[[first + silent[first:stop].argmin() for first, stop in pairwise(edges)]]
