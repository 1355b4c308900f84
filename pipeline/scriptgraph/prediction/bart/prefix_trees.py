"""Many paths of one task as one prefix tree, and the losses on such trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scriptgraph.paths import next_counts
from scriptgraph.prediction.bart.network import Encoded, Network
from scriptgraph.prediction.bart.symbols import Spelled
from scriptgraph.records import Route


class Tree:
    """Each node is one decoder position, which sees its ancestors only."""

    def __init__(self) -> None:
        self.symbols: list[int] = []
        self.depths: list[int] = []
        self.parents: list[int] = []  # -1 above the root; a parent comes before its children
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.symbols)

    def add(self, symbols: Sequence[int], node: int = -1) -> int:
        """The node reached by writing `symbols` after `node`, growing the tree where needed."""
        for symbol in symbols:
            if (node, symbol) not in self._children:
                self._children[node, symbol] = len(self)
                self.symbols.append(symbol)
                self.depths.append(self.depths[node] + 1 if node >= 0 else 0)
                self.parents.append(node)
            node = self._children[node, symbol]
        return node

    def only(self, nodes: Sequence[int]) -> "Tree":
        """The tree of these nodes, numbered by their places. Each must come after its parent."""
        tree = Tree()
        new = {-1: -1}
        for node in nodes:
            new[node] = tree.add([self.symbols[node]], new[self.parents[node]])
        return tree

    def lineage(self, node: int) -> list[int]:
        nodes = []
        while node >= 0:
            nodes.append(node)
            node = self.parents[node]
        return nodes

    def visibility(self, nodes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that any of `nodes` sees, in order, and the attention mask [nodes, seen]."""
        lineages = [self.lineage(node) for node in nodes]
        seen, columns = np.unique(np.concatenate(lineages), return_inverse=True)
        mask = np.zeros((len(nodes), len(seen)), dtype=bool)
        mask[np.repeat(np.arange(len(nodes)), list(map(len, lineages))), columns] = True
        return seen, mask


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
    """One tree that holds all these paths.

    Args:
        library: The task's steps.
        paths: Those to learn from.
        forced_too: Whether a symbol without rivals is scored, as it is over the whole vocabulary.
        positives: For each path, another that was seen, for the path-level loss.
        negatives: Paths that nobody took, for that loss.
    """
    tree = Tree()
    width = max(map(max, library.words)) + 1
    forks = []
    allowed = []
    taken = []
    for prefix, counts in zip(*next_counts(paths, len(library.words))):
        node = tree.add(library.write(prefix))
        for fork in library.forks(prefix, forced_too):
            row = np.zeros(width, dtype=np.float32)
            row[list(fork.branches)] = [counts[steps].sum() for steps in fork.branches.values()]
            if row.any():
                forks.append(tree.add(fork.stem, node))
                allowed.append(np.isin(range(width), list(fork.branches)))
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

        def to_ancestors(_layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            return network.attend(queries, keys, values, mask)

        return network.decode(encoded, pad_sequence(inputs, True), depths, to_ancestors), encoded, mask


def losses(network: Network, batch: Sequence[Packed]) -> tuple[Tensor, Tensor]:
    """The cross entropy and the path-level loss, each summed over the paths of a batch of trees."""
    hidden, encoded, mask = decode_trees(network, batch)
    entropy = contrast = torch.zeros((), device=network.device)
    for row, packed in enumerate(batch):
        allowed = network.tensor(packed.allowed)
        scores = network.log_probabilities(hidden[row, packed.forks], encoded.symbols[row], allowed)
        entropy = entropy - (scores * network.tensor(packed.taken)).sum()
        if packed.negatives:
            contrast = contrast + _contrast(network, packed, hidden[row], mask[row])
    return entropy, contrast
