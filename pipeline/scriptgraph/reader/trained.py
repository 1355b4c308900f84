"""The trained reader: the network's calibrated chances, each computed once, and what they make of talk and remarks."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
from more_itertools import flatten
from scipy.special import expit, logit, softmax

from scriptgraph.compute import working_device
from scriptgraph.networks.backends import cached_rows, describe
from scriptgraph.progress import progress
from scriptgraph.reader.backend import Pair, logits
from scriptgraph.reader.interface import KINDS, ORDINALS, Meaning, Situation, Verdicts, Voice
from scriptgraph.reader.pairs import DENIES, NEITHER, OUTPUTS, SAYS, WEIGHTS, WRONG
from scriptgraph.reader.passages import Speech, quote, sentence, with_full_stops
from scriptgraph.storage.cache import Cache, digest, digest_files
from scriptgraph.storage.versions import result_key
from scriptgraph.text.spelling import respelled
from scriptgraph.text.words import stem_list, stems

CALIBRATION = Path(__file__).with_name("calibration.json")
_PAIRS_A_SHARE = {"cpu": 16, "cuda": 256, "mps": 64}  # that one worker reads at a time
_STEPS_A_REMARK = 30  # that are read, of a longer task
_TURN_WEIGHT = 0.6  # of a step's log chance to come next. It parts steps that the words fit alike, and does no more.
_SURE_BESIDE_A_QUESTION = 0.95
_MIN_TOUCH = 0.15  # the whole remark's chance for a step, from which its clauses are read with that step
_SURE_CLAUSE = 0.8
_BETWEEN_CLAUSES = re.compile(r"[,;.] |\b(?:and|then)\b")
_DONE = OUTPUTS["act"].start + KINDS["act"].index("done")


class TrainedReader:
    """chances = softmax(scale * logits + biases), with a scale and biases for each voice.

    Args:
        int8: Whether a CPU runs the network in 8 bits.
        cache: Where each pair's logits are kept.
        executor: What runs the network, if not this thread.
        weights: The network's, if not those that are shipped.
    """

    def __init__(
        self, int8: bool = True, cache: Cache | None = None, executor: Executor | None = None, weights: Path = WEIGHTS
    ) -> None:
        self._logits = partial(logits, int8=int8, weights=weights)
        self._cache = cache or Cache()
        self._map = executor.map if executor else map
        self._identity = self._cache.folder and result_key("reading", describe(), int8, digest_files(weights))
        self._calibration: dict[str, list[float]] = json.loads(CALIBRATION.read_bytes())

    def logits(self, pairs: Sequence[Pair], voice: Voice) -> np.ndarray:
        """[pairs, outputs]. Each pair is cached by itself, so a changed step costs only its own pairs."""
        keys = {pair: digest(self._identity, voice.name, pair) for pair in pairs}
        work = partial(self._logits, voice=voice)
        rows = cached_rows(
            keys,
            lambda shares: progress(self._map(work, shares), "reading", len(shares)),
            _PAIRS_A_SHARE[working_device()],
            self._cache,
        )
        return np.frombuffer(b"".join(rows[pair] for pair in pairs), np.float32).reshape(-1, OUTPUTS["named"].stop)

    def videos(self, videos: Sequence[Sequence[Pair]], voice: Voice = Voice.NARRATOR) -> list[np.ndarray]:
        """For each video's pairs, the chances [pairs, verdicts]."""
        scale, *biases = self._calibration[voice.name]
        found = scale * self.logits(list(flatten(videos)), voice)[:, OUTPUTS["verdict"]] + biases
        return np.split(softmax(found, axis=1), np.cumsum(list(map(len, videos)), dtype=int))[:-1]

    def against(self, words: str, steps: Sequence[str], voice: Voice) -> np.ndarray:
        """[steps, verdicts]: the same words, with each of the steps."""
        return self.videos([[(words, step) for step in steps]], voice)[0]

    def of_typed(self, words: str, steps: Sequence[str], voice: Voice, offered: Sequence[int] = ()) -> np.ndarray:
        """The same for words that may be mistyped. Of many steps, it reads those `offered` and those most like them."""
        words = respelled(words, steps)
        own = stems(words)
        ranked = sorted(range(len(steps)), key=lambda step: (step not in offered[:3], -len(own & stems(steps[step]))))
        read = ranked[:_STEPS_A_REMARK]
        chances = np.eye(OUTPUTS["verdict"].stop)[[NEITHER] * len(steps)]
        chances[read] = self.against(words, [steps[step] for step in read], voice)
        return chances

    def hear(
        self, videos: Sequence[Speech], task: str, steps: Sequence[str], voice: Voice, shortlists: Sequence[np.ndarray]
    ) -> list[Verdicts]:
        """It reads the shortlisted passages only, each with the words around it."""
        around = sentence if voice is Voice.TRAINEE else quote
        wordings = [with_full_stops(video.wording) for video in videos]
        pairs = [
            [(around(wording, at), steps[step]) for at, step in np.argwhere(shortlist)]
            for wording, shortlist in zip(wordings, shortlists)
        ]
        heard = []
        for wording, shortlist, chances in zip(wordings, shortlists, self.videos(pairs, voice)):
            says, denies, wrong = np.zeros((3, *shortlist.shape), np.float32)
            says[shortlist], denies[shortlist], wrong[shortlist] = chances[:, [SAYS, DENIES, WRONG]].T
            if voice is Voice.TRAINEE:
                self._take_back(wording, steps, says, denies)
            heard.append(_trainee_verdicts(says, denies, wrong) if voice is Voice.TRAINEE else Verdicts(says, denies))
        return heard

    def _take_back(self, wording: Sequence[str], steps: Sequence[str], says: np.ndarray, denies: np.ndarray) -> None:
        """A sentence that names no step, such as "I won't bother with that", may deny what the one before it says."""
        named = stems(" ".join(steps))
        for at, step in np.argwhere(says[:-1] >= 0.5):
            said = sentence(wording, at)
            later = wording[at + 1]
            if later not in said and named.isdisjoint(stems(later)):
                denies[at + 1, step] = self.against(f"{said} {later}", [steps[step]], Voice.TRAINEE)[0, DENIES]
                says[at, step] *= 1 - denies[at + 1, step]

    def _done_by_clause(self, remark: str, steps: Sequence[str], whole: np.ndarray, turn: np.ndarray) -> np.ndarray:
        """[K]: each clause's chance for the step that it fits best. Read whole, a report of two steps blurs both."""
        clauses = list(filter(stems, _BETWEEN_CLAUSES.split(respelled(remark, steps))))
        touched = np.flatnonzero(whole[:, SAYS] + whole[:, WRONG] >= _MIN_TOUCH).tolist()
        done = np.zeros(len(steps))
        for clause in clauses if min(len(clauses), len(touched)) > 1 else ():
            says = self.against(clause, [steps[step] for step in touched], Voice.FOLLOWER)[:, SAYS]
            best = (logit(says) + turn[touched]).argmax()
            done[touched[best]] = max(done[touched[best]], says[best])
        return done

    def understand(self, remark: str, task: str, steps: Sequence[str], situation: Situation) -> Meaning:
        """The remark is read once alone, for its kinds, and once with each step."""
        remark = remark.encode(errors="replace").decode()
        chances = self.of_typed(remark, steps, Voice.FOLLOWER, situation.offered).clip(1e-4, 1 - 1e-4)
        alone = self.logits([(remark, "")], Voice.FOLLOWER)[0].copy()
        # "The hens have had their grain" is chat by its manner, and a report once the step is in view.
        alone[_DONE] += max(logit(chances[:, SAYS].max()), 0)
        act, question, named = (values[alone[OUTPUTS[kind]].argmax()] for kind, values in KINDS.items())
        sure = float(softmax(alone[OUTPUTS["act"]]).max())
        if act in ORDINALS and len(ordinals := set(ORDINALS).intersection(stem_list(remark))) == 1:
            act = ordinals.pop()
            sure = 1
        if question and named == "none" and act == "done" and sure < _SURE_BESIDE_A_QUESTION:
            act = "none"  # "ok, so now what?" reports nothing
        meant = chances[:, SAYS] if act == "done" else 1 - chances[:, NEITHER]
        turn = _TURN_WEIGHT * np.log(5 * np.array(situation.expected or [0.1] * len(steps)) + 0.5)
        if act == "done":
            by_clause = self._done_by_clause(remark, steps, chances, turn)
            if (count := (by_clause >= _SURE_CLAUSE).sum()) > 1 or (count and named == "several"):
                meant = by_clause
                named = "several"
        return Meaning(act, sure, question, named, expit(logit(meant) + turn))


def _trainee_verdicts(says: np.ndarray, denies: np.ndarray, wrong: np.ndarray) -> Verdicts:
    """Words that do a step are no fault in another, as "plug it back in" is none in "Unplug it". Nor are they much
    evidence for a step that they fit less well."""
    best = says.max(axis=1, keepdims=True)
    wrong *= 1 - best
    reasons = dict.fromkeys(np.flatnonzero(wrong.max(axis=0) > denies.max(axis=0)).tolist(), "not as the step asks")
    return Verdicts(says**2 / (best + 1e-9), denies + wrong, reasons)


def names_step(name: str, step: str, min_chance: float = 0.5) -> bool:
    """Whether these words mean that step."""
    return bool(TrainedReader().against(name, [step], Voice.NAME)[0, SAYS] >= min_chance)
