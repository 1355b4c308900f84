"""Many paths of one task as one tree, and the losses on such trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scriptgraph.paths import next_counts
from scriptgraph.prediction.bart.network import Encoded, Network
from scriptgraph.prediction.bart.spelling import Spelled
from scriptgraph.prediction.bart.tree import Tree
from scriptgraph.records import Route


@dataclass(frozen=True, slots=True)
class Packed:
    library: Spelled
    tree: Tree
    forks: list[int]  # the nodes after which a symbol is chosen
    allowed: np.ndarray  # [forks, symbols]
    taken: np.ndarray  # [forks, symbols], how many paths chose each
    length: int  # symbols in all the paths, their ends included
    anchors: list[int]  # the last nodes of the paths, and of those they are contrasted with
    positives: list[int]
    negatives: list[int]


def pack(
    library: Spelled,
    paths: Sequence[Route],
    forced_too: bool,
    positives: Sequence[Route] = (),
    negatives: Sequence[Route] = (),
) -> Packed:
    tree = Tree()
    width = max(max(word) for word in library.words) + 1
    forks, allowed, taken = [], [], []
    for prefix, counts in next_counts(paths, len(library.words)).items():
        node = tree.add(library.write(prefix))
        for fork in library.forks(prefix, forced_too):
            row = np.zeros(width, dtype=np.float32)
            row[list(fork.branches)] = [counts[steps].sum() for steps in fork.branches.values()]
            if row.any():
                forks.append(tree.add(fork.stem, node))
                allowed.append(np.isin(np.arange(width), list(fork.branches)))
                taken.append(row)
    ends = [[tree.add(library.write(path)) for path in group] for group in (paths, positives, negatives)]
    length = sum(len(library.write(path)) - 1 for path in paths)
    return Packed(library, tree, forks, np.array(allowed), np.array(taken), length, *ends)


def _contrast(network: Network, packed: Packed, hidden: Tensor, mask: Tensor) -> Tensor:
    """InfoNCE on mean-pooled decoder states, summed over the anchors. A node's mask row marks its whole path."""
    anchors, positives, negatives = (
        functional.normalize(mask[ends].float() @ hidden.float(), dim=-1)
        for ends in (packed.anchors, packed.positives, packed.negatives)
    )
    cosines = torch.cat([(anchors * positives).sum(-1, keepdim=True), anchors @ negatives.T], dim=1)
    return -(cosines.float() / network.recipe.temperature).log_softmax(-1)[:, 0].sum()


def decode_trees(network: Network, batch: Sequence[Packed]) -> tuple[Tensor, Encoded, Tensor]:
    """The nodes' last hidden states [B, N, D], the encoded libraries, and the tree masks."""
    size = max(len(packed.tree) for packed in batch)
    mask = torch.eye(size, dtype=torch.bool).repeat(len(batch), 1, 1)  # [B, N, N]; padding sees itself
    for row, packed in enumerate(batch):
        nodes = len(packed.tree)
        mask[row, :nodes, :nodes] = torch.from_numpy(packed.tree.visibility(range(nodes))[1])
    mask = mask.to(network.device)
    with network.precision():
        encoded = network.encode([packed.library for packed in batch])
        # Unlike indexing, `embedding` sums its gradient in a fixed order, so a seed fixes the result.
        inputs = [
            functional.embedding(network.tensor(packed.tree.symbols), table)
            for packed, table in zip(batch, encoded.symbols)
        ]
        depths = pad_sequence([network.tensor(packed.tree.depths) for packed in batch], True)
        return network.decode(encoded, pad_sequence(inputs, True), depths, mask), encoded, mask


def losses(network: Network, batch: Sequence[Packed]) -> tuple[Tensor, Tensor]:
    """The cross entropy and the path-level loss, each summed over the paths of a batch of trees."""
    hidden, encoded, mask = decode_trees(network, batch)
    entropy = contrast = torch.zeros((), device=network.device)
    for row, packed in enumerate(batch):
        scores = network.log_probabilities(
            hidden[row, packed.forks], encoded.symbols[row], network.tensor(packed.allowed)
        )
        entropy = entropy - (scores * network.tensor(packed.taken)).sum()
        if packed.negatives:
            contrast = contrast + _contrast(network, packed, hidden[row], mask[row])
    return entropy, contrast
