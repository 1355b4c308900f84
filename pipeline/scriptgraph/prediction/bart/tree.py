"""A prefix tree of symbols. Each node is one decoder position, which sees its ancestors only."""

from collections.abc import Sequence

import numpy as np


class Tree:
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
        mask[np.repeat(np.arange(len(nodes)), [len(lineage) for lineage in lineages]), columns] = True
        return seen, mask
