"""Many paths of one task as one prefix tree, and the losses on such trees."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scriptgraph.paths import done_matrix, next_counts
from scriptgraph.prediction.bart.network import Encoded, Network
from scriptgraph.prediction.bart.symbols import Spelled, Word
from scriptgraph.records import Route

# Each node is one decoder position, named by the symbols up to it. It sees only its lineage: the numbers of its
# ancestors, and then its own.
Tree = dict[Word, Route]


def grow(tree: Tree, words: Iterable[Word]) -> list[Word]:
    """Add the words and their beginnings. Returns the new nodes, in the order of their numbers."""
    first_new = len(tree)
    for word in words:
        known = len(word)
        while known and word[:known] not in tree:
            known -= 1
        for length in range(known, len(word)):
            tree[word[: length + 1]] = (*tree.get(word[:length], ()), len(tree))
    return list(tree)[first_new:]


class Packed(NamedTuple):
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
    """One tree that holds all these paths.

    Args:
        library: The task's steps.
        paths: Those to learn from.
        forced_too: Whether a symbol without rivals is scored, as it is over the whole vocabulary.
        positives: For each path, another that was seen, for the path-level loss.
        negatives: Paths that nobody took, for that loss.
    """
    tree: Tree = {}
    written = [list(map(library.write, group)) for group in (paths, positives, negatives)]
    grow(tree, chain(*written))
    last_symbol = max(map(max, library.words))
    forks = []
    allowed = []
    taken = []
    for prefix, counts in zip(*next_counts(paths, len(library.words))):
        for stem, fork in library.forks(prefix, forced_too).items():
            row = np.zeros(last_symbol + 1, dtype=np.float32)
            row[list(fork)] = [counts[steps].sum() for steps in fork.values()]
            if row.any():
                forks.append(tree[library.write(prefix) + stem][-1])
                allowed.append(fork)
                taken.append(row)
    ends = [[tree[word][-1] for word in group] for group in written]
    length = sum(len(word) - 1 for word in written[0])
    return Packed(library, tree, forks, done_matrix(allowed, last_symbol), np.array(taken), length, *ends)


def _contrast(network: Network, packed: Packed, hidden: Tensor, mask: Tensor) -> Tensor:
    """InfoNCE on mean-pooled decoder states, summed over the anchors. A node's mask row marks its whole path."""
    anchors, positives, negatives = (
        functional.normalize(mask[ends].float() @ hidden, dim=-1)
        for ends in (packed.anchors, packed.positives, packed.negatives)
    )
    cosines = torch.cat([(anchors * positives).sum(-1, keepdim=True), anchors @ negatives.T], dim=1)
    return -(cosines / network.recipe.temperature).log_softmax(-1)[:, 0].sum()


def decode_trees(network: Network, batch: Sequence[Packed]) -> tuple[Tensor, Encoded, Tensor]:
    """The nodes' last hidden states [B, N, D], the encoded libraries, and the tree masks."""
    trees = [packed.tree for packed in batch]
    last_node = max(map(len, trees)) - 1
    mask = pad_sequence([network.tensor(done_matrix(tree.values(), last_node)) for tree in trees], True)
    mask[..., 0] = True  # every node sees the root, and so does padding
    encoded = network.encode([packed.library for packed in batch])
    hidden = network.decode(encoded, trees, lambda _, *parts: network.attend(mask, *parts))
    return hidden, encoded, mask


def losses(network: Network, batch: Sequence[Packed]) -> Tensor:
    """The cross entropy and the path-level loss, each summed over the paths of a batch of trees."""
    hidden, encoded, masks = decode_trees(network, batch)
    total = network.tensor([0.0, 0.0])
    for packed, states, symbols, mask in zip(batch, hidden, encoded.symbols, masks):
        scores = network.log_probabilities(states[packed.forks], symbols, packed.allowed)
        total[0] -= (scores * network.tensor(packed.taken)).sum()
        if packed.negatives:
            total[1] += _contrast(network, packed, states, mask)
    return total
