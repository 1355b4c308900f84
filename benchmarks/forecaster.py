"""The next step on 50 Salads, by Lin et al.'s forecaster (2022) and by `markov`: `python -m benchmarks.forecaster`.

The paper calls this baseline TimeSformer+DS. Here its frozen features are those of the data set's CNN, not a
TimeSformer's, so the paper's figure is context only. The videos are silent, so the sentences for distant supervision
are synthetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import nn

from benchmarks.common import cached_encoder, show
from benchmarks.segments import SALADS, salad_split
from scriptgraph.params import load_params
from scriptgraph.prediction.markov import fit_markov
from scriptgraph.records import PathSet, first_occurrences

PAST = 8  # segments that the forecaster reads
NEAREST = 3  # steps in a sentence's distant label
TEMPERATURE = 0.1  # of its cosines
WIDTH = 128
EPOCHS = 20
BATCH = 32
SENTENCES = ("okay so now we {}", "the next thing I do is {}", "and you just {} like this", "time to {}, nice and easy")

TABLE = pd.read_csv(SALADS / "segments.csv")
NAMES = sorted(set(TABLE.step))
TEXTS = tuple(name.replace("_", " ") for name in NAMES)


@dataclass(frozen=True)
class Film:
    features: torch.Tensor  # [segments, width], the mean of each labelled segment
    steps: list[int]

    @property
    def cuts(self) -> list[int]:
        """The segments to forecast. `markov` ranks only the steps that are not yet done, so repeats are no cases."""
        return [cut for cut in range(1, len(self.steps)) if self.steps[cut] not in self.steps[:cut]]


def film_of(name: str, rows: np.ndarray) -> Film:
    segments = TABLE[(TABLE.video == name) & (TABLE.start_s < len(rows))]
    rows = rows - rows.mean(axis=0, dtype=np.float32)
    means = [rows[int(start) : int(end) + 1].mean(axis=0) for start, end in zip(segments.start_s, segments.end_s)]
    return Film(torch.tensor(np.array(means)), list(map(NAMES.index, segments.step)))


def embed(texts: Sequence[str]) -> torch.Tensor:
    return torch.tensor(cached_encoder()(list(texts)), dtype=torch.float32)


def distant_labels(sentences: Sequence[str]) -> torch.Tensor:
    """[sentences, steps]: a distribution over the few steps that are nearest to each."""
    cosines, steps = (embed(sentences) @ embed(TEXTS).T).topk(NEAREST)
    return torch.zeros(len(sentences), len(TEXTS)).scatter(1, steps, (cosines / TEMPERATURE).softmax(1))


def trained(network: nn.Module, inputs: torch.Tensor, targets: torch.Tensor) -> nn.Module:
    """By cross-entropy, which for distributions as targets is the KL loss but for a constant."""
    optimizer = torch.optim.AdamW(network.parameters(), 1e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
            optimizer.step()
    return network.eval().requires_grad_(False)


class Forecaster(nn.Module):
    """One transformer layer over the past segments' features, and the embeddings of the steps that they retrieve."""

    def __init__(self, retriever: nn.Module, width: int) -> None:
        super().__init__()
        self.retriever = retriever
        self.step_vectors = embed(TEXTS)
        self.of_features = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, WIDTH), nn.LayerNorm(WIDTH))
        self.of_steps = nn.Sequential(nn.Linear(self.step_vectors.shape[1], WIDTH), nn.LayerNorm(WIDTH))
        self.places = nn.Parameter(torch.randn(2 * PAST + 1, WIDTH) / 2)  # the last is the class token
        self.layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, len(TEXTS))

    def forward(self, past: torch.Tensor) -> torch.Tensor:
        """`past` is [cases, PAST, width], with zeros before a video's start."""
        retrieved = self.step_vectors[self.retriever(past).argmax(2)]
        tokens = torch.cat([self.of_features(past), self.of_steps(retrieved)], 1) * past.any(2, True).repeat(1, 2, 1)
        return self.head(self.layer(nn.functional.pad(tokens, (0, 0, 0, 1)) + self.places)[:, -1])


def cases(films: Sequence[Film]) -> tuple[torch.Tensor, torch.Tensor]:
    padded = [nn.functional.pad(film.features, (0, 0, PAST, 0)) for film in films]
    past = [rows[cut : cut + PAST] for film, rows in zip(films, padded) for cut in film.cuts]
    return torch.stack(past), torch.tensor([film.steps[cut] for film in films for cut in film.cuts])


def logits_by_model(training: Sequence[Film], tested: Sequence[Film]) -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    features = torch.cat([film.features for film in training])
    steps = [step for film in training for step in film.steps]
    spoken = [SENTENCES[number % len(SENTENCES)].format(TEXTS[step]) for number, step in enumerate(steps)]
    width = features.shape[1]
    logits = {}
    for name, targets in {"synthetic sentences": distant_labels(spoken), "labels": torch.tensor(steps)}.items():
        retriever = trained(nn.Linear(width, len(TEXTS)), features, targets)
        forecaster = trained(Forecaster(retriever, width), *cases(training))
        logits[f"forecaster, retrieving by {name}"] = forecaster(cases(tested)[0])

    task = PathSet("Make a Salad", TEXTS, tuple(first_occurrences(film.steps) for film in training))
    markov = fit_markov([task], [], load_params().train.markov).scorer(task)
    retrieved = [retriever(film.features).argmax(1).tolist() for film in tested]
    for name, pasts in {"retrieved": retrieved, "true": [film.steps for film in tested]}.items():
        prefixes = [first_occurrences(past[:cut]) for film, past in zip(tested, pasts) for cut in film.cuts]
        logits[f"markov, given the {name} steps"] = torch.tensor(markov(prefixes)[:, : len(TEXTS)])
    logits["control: the commonest steps"] = cases(training)[1].bincount().expand(len(prefixes), -1)
    return logits


def main() -> None:
    hits: dict[str, list[torch.Tensor]] = {}
    for number in (1, 2):
        training, tested = ([film_of(*video) for video in side.items()] for side in salad_split(number))
        for name, logits in logits_by_model(training, tested).items():
            hits.setdefault(name, []).append(logits.topk(3).indices == cases(tested)[1][:, None])
    joined = {name: torch.cat(own).numpy() for name, own in hits.items()}
    rows = {
        name: {"cases": len(own), "first": own[:, 0].mean(), "of_three": own.any(1).mean()}
        for name, own in joined.items()
    }
    show("The next step, in the held-out videos of both splits", rows)


if __name__ == "__main__":
    main()
