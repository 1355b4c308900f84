"""Changing what a user's YAML says, and no other byte of it. Every value is text.

ruamel's round trip respells values, indentation and line endings, so only its parser's marks are used here.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from ruamel.yaml import YAML, YAMLError, events

Splice = tuple[int, int, str]  # the text that takes the place of a stretch
_PASSES = 4  # a change to an anchored value shows in its aliases, which the next pass spells out


@dataclass
class _Node:
    start: int
    end: int
    event: Any
    children: list["_Node"] = field(default_factory=list)  # of a mapping, its keys and values in turn

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    def scalars(self) -> Iterator["_Node"]:
        yield from (leaf for child in self.children for leaf in child.scalars()) if self.children else [self]


def load(text: str) -> Any:
    return YAML(typ="base", pure=True).load(text) or {}


def _tree(text: str) -> _Node | None:
    stack = [_Node(0, 0, None)]
    for event in YAML(typ="base", pure=True).parse(text):
        if isinstance(event, events.CollectionEndEvent):
            node = stack.pop()
            node.end = event.end_mark.index if node.is_flow else node.children[-1].end
        elif isinstance(event, events.NodeEvent):
            start = event.start_mark.index
            siblings = stack[-1].children
            node = _Node(start, start + len(text[start : event.end_mark.index].rstrip()), event)
            if node.start == node.end and len(siblings) % 2 and isinstance(stack[-1].event, events.MappingStartEvent):
                node.start = node.end = text.index(":", siblings[-1].end) + 1  # a key without a value
            siblings.append(node)
            stack += [node] * isinstance(event, events.CollectionStartEvent)
    return next((node for node in stack[0].children if node.start < node.end), None)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if re.fullmatch(r"\w+(?:[ .'-]\w+)*", value, re.ASCII):
        return str(value)
    return "".join(
        mark if mark.isprintable() else f"\\U{ord(mark):08x}" for mark in json.dumps(value, ensure_ascii=False)
    )


def _entry(key: str, value: Any) -> list[str]:
    """As the lines of a block."""
    name = _flow(key)
    head = [f"{name}:"] if len(name) < 1000 else [f"? {name}", ":"]  # YAML looks only so far for a colon
    if block := _block(value):
        return [*head, *(f"  {line}" for line in block)]
    return [*head[:-1], f"{head[-1]} {_flow(value)}"]


def _block(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [line for key, own in value.items() for line in _entry(key, own)]
    return [f"- {_flow(item)}" for item in value] if isinstance(value, list) else []


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = next(iter(re.findall(r"\r\n|\r|\n", text)), "\n")

    def _line_start(self, at: int) -> int:
        return max(self.text.rfind(mark, 0, at) for mark in "\r\n") + 1

    def below(self, at: int, column: int, lines: list[str]) -> Splice:
        """After the line on which `at` lies."""
        end = min(found for found in (self.text.find("\r", at), self.text.find("\n", at), len(self.text)) if found >= 0)
        return end, end, "".join(f"{self.newline}{' ' * column}{line}" for line in lines)

    def _dash(self, item: _Node, after: int) -> int:
        return after + re.sub(r"#[^\r\n]*", lambda remark: " " * len(remark[0]), self.text[after : item.start]).rindex(
            "-"
        )

    def _without(self, start: int, parts: list[_Node]) -> Splice:
        """An entry of a block. The comments in it stay."""
        leaves = [leaf for part in parts for leaf in part.scalars()]
        first = self._line_start(start)
        end = self.below(parts[-1].end, 0, [])[0]
        gaps = (self.text[one.end : later] for one, later in zip(leaves, [*(leaf.start for leaf in leaves[1:]), end]))
        remarks = [" " * (start - first) + remark for gap in gaps for remark in re.findall(r"#[^\r\n]*", gap)]
        return (first, end, self.newline.join(remarks)) if remarks else (max(first - len(self.newline), 0), end, "")

    def _in_flow(self, node: _Node, entries: list[list[_Node]], gone: list[int], new: list[str]) -> Iterator[Splice]:
        kept = [at for at in range(len(entries)) if at not in gone]
        for at in gone:
            following = entries[at + 1][0].start if at + 1 < len(entries) else node.end - 1
            gap = self.text[entries[at][-1].end : following]
            yield entries[at][0].start, following, gap.replace(",", "", 1) if "#" in gap else ""
        if new:
            after = entries[kept[-1]][-1].end if kept else node.end - 1
            yield after, after, ", " * bool(kept) + ", ".join(new)
        elif kept and kept[-1] + 1 < len(entries):
            end = entries[kept[-1]][-1].end
            following = entries[kept[-1] + 1][0].start
            yield from [(end, following, "")] * ("#" not in self.text[end:following])

    def _mapping(self, node: _Node, old: dict[str, Any], new: dict[str, Any], in_flow: bool) -> Iterator[Splice]:
        entries = [node.children[at : at + 2] for at in range(0, len(node.children), 2)]
        gone = [at for at, key in enumerate(old) if key not in new]
        added = [key for key in new if key not in old]
        column = entries[0][0].start - self._line_start(entries[0][0].start) if entries else 0
        column = min(column, node.event.end_mark.column)
        for key, (_, value) in zip(old, entries):
            yield from self.changes(value, old[key], new.get(key, old[key]), column, in_flow)
        if node.is_flow:
            yield from self._in_flow(node, entries, gone, [f"{_flow(key)}: {_flow(new[key])}" for key in added])
            return
        yield from (self._without(self._line_start(entries[at][0].start) + column, entries[at]) for at in gone)
        yield self.below(node.end, column, _block({key: new[key] for key in added}))

    def _list(self, node: _Node, old: list[Any], new: list[Any]) -> Iterator[Splice]:
        """Items leave from anywhere, and come in at the end."""
        same = SequenceMatcher(None, list(map(_flow, old)), list(map(_flow, new)), False).get_matching_blocks()
        kept = [block.a + offset for block in same for offset in range(block.size)]
        while [old[at] for at in kept] != new[: len(kept)]:
            kept.pop()
        gone = sorted(set(range(len(old))) - set(kept))
        added = new[len(kept) :]
        items = node.children
        if node.is_flow:
            yield from self._in_flow(node, [[item] for item in items], gone, list(map(_flow, added)))
            return
        dashes = [self._dash(item, after) for item, after in zip(items, [node.start, *(one.end for one in items)])]
        yield from (self._without(dashes[at], [items[at]]) for at in gone)
        yield self.below(node.end, dashes[0] - self._line_start(dashes[0]), _block(added))

    def changes(self, node: _Node, old: Any, new: Any, column: int, in_flow: bool) -> Iterator[Splice]:
        """`column` is that of the node's key."""
        in_flow = in_flow or node.is_flow
        if old == new:
            return
        if isinstance(node.event, events.MappingStartEvent) and isinstance(new, dict) and (new or in_flow):
            yield from self._mapping(node, old, new, in_flow)
        elif isinstance(node.event, events.SequenceStartEvent) and isinstance(new, list) and (new or in_flow):
            yield from self._list(node, old, new)
        elif node.children and not in_flow:  # a block is emptied, and its key stays without a value
            yield from self._mapping(node, old, {}, False) if isinstance(old, dict) else self._list(node, old, [])
        elif node.start == node.end and _block(new) and not in_flow:
            yield self.below(node.end, column + 2, _block(new))
        else:
            yield node.start, node.end, " " * (node.start == node.end) + _flow(new)


def edited(text: str, wanted: dict[str, Any]) -> str:
    """The text, changed only as far as it takes to say `wanted`. Raises YAMLError if that cannot be done."""
    for _ in range(_PASSES):
        if (now := load(text)) == wanted:
            return text
        editor = _Editor(text)
        if not (root := _tree(text)):
            ended = text + editor.newline * (text[-1:] not in "\r\n")
            text = ended + "".join(line + editor.newline for line in _block(wanted))
            continue
        # From the end, so that no splice moves another. At one place, the inner comes first in the text.
        splices = sorted(editor.changes(root, now, wanted, 0, False), key=lambda splice: splice[:2])
        for start, end, new in reversed(splices):
            text = text[:start] + new + text[end:]
    raise YAMLError("its layout is too unusual")
