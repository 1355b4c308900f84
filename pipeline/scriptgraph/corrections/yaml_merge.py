"""Making a user's YAML say something else, by ruamel's round trip, which keeps its comments, order and quotation marks.

Every value is text, so that ids such as 007 stay as they were typed.
"""

import io
import re
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString


class _TextResolver(VersionedResolver):
    """It knows only the empty value, so that a key without one stays so."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


def plain(node: Any) -> Any:
    """As dictionaries, lists and text. An alias becomes a copy, so that a change to one place changes no other."""
    if isinstance(node, dict):
        return {str(key): plain(value) for key, value in node.items()}
    return list(map(plain, node)) if isinstance(node, list) else str(node or "")


def load(text: str) -> dict[str, Any]:
    return dict(plain(YAML(typ="base", pure=True).load(text) or {}))


def _new(value: Any) -> Any:
    """Any text but plain words is quoted, since ruamel leaves some bare that it cannot read back."""
    if isinstance(value, dict):
        return {_new(key): _new(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_new, value))
    return value if re.fullmatch(r"\w+(?:[ .'-]\w+)*", value) else DoubleQuotedScalarString(value)


def _merged(node: Any, wanted: Any) -> Any:
    """A node that changes is copied, since it may stand under an alias elsewhere."""
    if plain(node) == wanted:
        return node
    copy: Any
    if isinstance(node, dict) and isinstance(wanted, dict):
        copy = CommentedMap((key, _merged(value, wanted[key])) for key, value in node.items() if key in wanted)
        copy.update(_new({key: value for key, value in wanted.items() if key not in node}))
        node.copy_attributes(copy)  # type: ignore[attr-defined]
    elif isinstance(node, list) and isinstance(wanted, list):
        copy = node.copy_attributes(CommentedSeq(node))  # type: ignore[attr-defined]
        for at, item in enumerate([*wanted, None]):
            while at < len(copy) and plain(copy[at]) != item:
                del copy[at]
            if at == len(copy) and item is not None:
                copy.append(_new(item))
    else:
        return _new(wanted)
    vars(copy).pop("_yaml_anchor", None)
    return copy


def edited(text: str, wanted: dict[str, Any]) -> str:
    """The text, changed to say `wanted`. Raises YAMLError if that would lose anything."""
    yaml = YAML()
    yaml.Resolver = _TextResolver
    yaml.preserve_quotes = True
    yaml.width = 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text)
    written = io.StringIO()
    if document is None and text:  # only comments, of which the round trip keeps none
        written.write(text.removesuffix("\n") + "\n")
    yaml.dump(_merged(document, wanted), written)
    result = written.getvalue()
    # A comment belongs to the entry before it, and would go with that.
    lost = [remark for remark in re.findall(r"(?m)(?:^|(?<=\s))#[^\"'\n]*$", text) if remark.strip() not in result]
    result += "".join(f"{remark}\n" for remark in lost)
    if load(result) != wanted:
        raise YAMLError("its layout is too unusual")
    return result
