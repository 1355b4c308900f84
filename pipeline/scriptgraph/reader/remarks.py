"""What somebody who follows the steps means by a remark.

P(act), P(question), P(how many steps it names) = softmax(W [the vector of its manner, the reader's best chances])
P(it is about step k)                          = sigmoid(w . f(k)), from the reader and from where the person is
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit, softmax
from tokenizers import Tokenizer

from scriptgraph.arrays import lead
from scriptgraph.networks.backends import embed, exported, open_session
from scriptgraph.networks.heads import Features
from scriptgraph.params import EncoderParams
from scriptgraph.reader.interface import KINDS, ORDINALS, Meaning, Reader, Situation
from scriptgraph.reader.pairs import DENIES, SAYS, Voice
from scriptgraph.reader.step_names import respelled
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage.cache import digest_files
from scriptgraph.storage.hub import fetch
from scriptgraph.text.words import stems

MANNER = Path(__file__).with_name("manner.safetensors")
HEADS = Path(__file__).with_name("remarks.safetensors")
ENCODER = EncoderParams(model="sentence-transformers/all-MiniLM-L6-v2", revision="main", prefix="", int8=False)
_MOST_TOKENS = 128  # of a longer remark, the two ends tell its kind
_FAINT = 0.02  # the reader gives nearly every true report a better chance
_READ = 12  # steps of a long task, by their likeness to the remark and their turn
Heads = dict[str, np.ndarray]


@dataclass(frozen=True, slots=True)
class Reading:
    """A remark against K steps."""

    tokens: tuple[int, ...]
    best: np.ndarray  # what the reader makes of it at best, over the steps
    of_steps: Features  # [K] each


@cache
def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(
        str(fetch(ENCODER.model, ENCODER.revision, by_choice=False).folder / "tokenizer.json")
    )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


@cache
def _shipped() -> tuple[Any, Heads]:
    base = fetch(ENCODER.model, ENCODER.revision, by_choice=False).folder
    remedy = "Install scriptgraph again."
    folder = exported("scriptgraph.reader.manner", "the tracker", digest_files(MANNER), base, MANNER, remedy=remedy)
    return open_session(folder, int8=False), load_file(HEADS)


@lru_cache(maxsize=5_000)
def _vector(text: str) -> np.ndarray:
    return embed(ENCODER, [text], "cpu")[0].astype(np.float32)


def read_remark(remark: str, steps: Sequence[str], reader: TrainedReader, offered: Sequence[int] = ()) -> Reading:
    text = respelled(remark.encode(errors="replace").decode(), steps)
    vector = _vector(text)
    cosines = np.array([_vector(step) @ vector for step in steps])
    said = stems(text)
    shared = np.array([len(said & stems(step)) for step in steps])
    chosen = np.argsort(-(cosines + 0.1 * shared + 0.1 * np.isin(range(len(steps)), offered[:3])), kind="stable")[
        :_READ
    ]
    as_done, as_named = np.full((2, len(steps), 3), 1e-3)
    with ThreadPoolExecutor(2) as cores:
        read = partial(reader.against, text, [steps[step] for step in chosen])
        as_done[chosen], as_named[chosen] = cores.map(read, (Voice.FOLLOWER, Voice.NAME))
    signs = {
        "says": logit(as_done[:, SAYS].clip(1e-3, 0.999)) / 3,
        "denies": logit(as_done[:, DENIES].clip(1e-3, 0.999)) / 3,
        "names": logit(as_named[:, SAYS].clip(1e-3, 0.999)) / 3,
        "cosine": 4 * cosines,
        "shared": np.log1p(shared),
    }
    best = np.array([*(values.max() for values in signs.values()), max(as_done[:, SAYS]), max(as_named[:, SAYS])])
    signs |= {f"{name}_lead": lead((values - values.min())[None])[0] for name, values in signs.items()}
    ids = _tokenizer().encode(text).ids
    half = _MOST_TOKENS // 2
    return Reading((*ids[:half], *ids[half:][-half:]), best, signs)


def step_features(reading: Reading, act: str, situation: Situation) -> np.ndarray:
    """[K, F]. What the reader takes as done counts for that act alone, and what is done already for `undo`."""
    signs = reading.of_steps
    every = np.arange(len(reading.of_steps["says"]))
    is_done = np.isin(every, situation.done)
    is_next = np.isin(every, situation.offered[:1])
    turn = np.log(np.array(situation.expected) + 0.1) - np.log(0.2) if len(situation.expected) else 0 * every
    is_last = np.isin(every, situation.done[-1:])
    shared = [
        np.ones(len(every)),
        *signs.values(),
        *(np.minimum(signs[f"{name}_lead"], 0) for name in ("says", "names")),
    ]
    own = np.array([*shared, is_done, is_next, is_last, turn]).T
    return np.hstack([own, *(own * (act == one) for one in ("done", "undo"))])


def kind_features(reading: Reading, situation: Situation) -> np.ndarray:
    """A denial takes a step back only if that step is marked as done."""
    likeliest = (reading.of_steps["names"] + reading.of_steps["cosine"]).argmax()
    return np.r_[reading.best, 3 * (likeliest in situation.done), 1]


def meaning_by(heads: Heads, manner: np.ndarray, reading: Reading, situation: Situation) -> Meaning:
    kinds = {kind: softmax(np.r_[manner, kind_features(reading, situation)] @ heads[kind]) for kind in KINDS}
    act, question, named = (KINDS[kind][chances.argmax()] for kind, chances in kinds.items())
    steps = expit(step_features(reading, act, situation) @ heads["step"])
    # The heads know a remark's manner, but the reader knows better whether it reports a step or only speaks of it.
    is_unheard = act == "done" and named != "none" and reading.of_steps["says"].max() < logit(_FAINT) / 3
    return Meaning(act, float(kinds["act"].max()) * (0.5 if is_unheard else 1), question, named, steps)


def understand(
    remark: str, steps: Sequence[str], situation: Situation, reader: Reader | None = None, task: str = ""
) -> Meaning:
    """What the remark means, by this reader or else by the trained one."""
    return (reader or TrainedReader()).understand(remark, task, steps, situation)


def by_the_heads(remark: str, steps: Sequence[str], situation: Situation, reader: TrainedReader) -> Meaning:
    (session, heads) = _shipped()
    reading = read_remark(remark, steps, reader, situation.offered)
    return meaning_by(heads, session.run(None, {"ids": np.array([reading.tokens])})[0][0], reading, situation)


_SURE = 0.6
_ENOUGH = 0.25
_ANOTHER = 0.3
_IN_DOUBT = 0.06
# the last is in log odds
_LEAD = 1.5
_A_TIE = 0.2
SURE_OF_THE_ACT = 0.7


def steps_meant(meaning: Meaning, among: Sequence[int] | None = None) -> tuple[list[int], list[int]]:
    """Those that it surely names, or else those to ask about."""
    chances = meaning.steps * (1 if among is None else np.isin(range(len(meaning.steps)), among))
    ranked = np.argsort(-chances, kind="stable").tolist()
    best, second = [*chances[ranked], 0][:2]
    is_ahead = best >= _SURE or (best >= _ENOUGH and best >= _LEAD * second)
    if is_ahead and meaning.named == "several":
        return sorted({ranked[0], *(step for step in ranked if chances[step] >= _ANOTHER)}), []
    if is_ahead and logit(best) - logit(second) > _A_TIE:
        return ranked[:1], []
    return [], [step for step in ranked[: len(ORDINALS)] if chances[step] >= max(_IN_DOUBT, best / 4)]


def steps_done(meaning: Meaning) -> tuple[list[int], list[int]]:
    """Of a remark alone, as `scriptgraph match` has it."""
    sure, unsure = steps_meant(meaning) if meaning.act == "done" and meaning.is_named else ([], [])
    return (sure, unsure) if meaning.sure >= SURE_OF_THE_ACT else ([], sure + unsure)
