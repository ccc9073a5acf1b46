"""The vocabulary in which an API describes its bodies.

A shape lists only the exceptions. Whatever it does not name is scanned, key and value, so a field
invented next year is masked too. A rule given a list applies to each element.
"""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


class Leaf(Enum):
    # Scanned on its own, as a string or as one JSON value.
    TEXT = auto()
    # Text that a program parses, so JSON in it has to stay valid.
    DATA = auto()
    # A JSON Schema for something that the model writes.
    SCHEMA = auto()
    # Protocol vocabulary, signatures and numbers: kept, if the value looks the part.
    TOKEN = auto()
    # A credential that the provider must use: kept, unless it holds an email address.
    CREDENTIAL = auto()
    # An end user's identifier: sent as a keyed hash.
    USER = auto()
    # Names something that the provider keeps, and that the caller has to own.
    REFERENCE = auto()
    # The id that a thing carries itself, which a client may have made up.
    OWN_ID = auto()
    # The bytes or address of an attachment.
    PAYLOAD = auto()


TEXT, DATA, SCHEMA, TOKEN, CREDENTIAL, USER, REFERENCE, OWN_ID, PAYLOAD = Leaf


@dataclass(frozen=True, slots=True)
class Signed:
    """Marks reasoning that a provider signs or encrypts."""

    # The fields that carry the signature, and the text that it covers.
    proof: tuple[str, ...]
    covered: tuple[str, ...] = ()
    # It stands in for earlier turns, so a request cannot do without it.
    compaction: bool = False


@dataclass(frozen=True, slots=True)
class Shape:
    fields: dict[str, "Rule"]
    # The rule for a string that stands where the object could.
    bare: Leaf = TEXT
    # The model wrote this, or a tool did. An assistant's role says the former too.
    by_model: bool = False
    by_tool: bool = False
    signed: Signed | None = None
    # For an attachment: what takes its place when it may not leave.
    stand_in: Json | None = None
    # The field whose text the object's `annotations` point into.
    annotated: str | None = None

    def plus(self, **fields: "Rule") -> "Shape":
        return replace(self, fields={**self.fields, **fields})


@dataclass(frozen=True, slots=True)
class OneOf:
    """A shape chosen by the object's `type`, or by the `type` of its field `by`."""

    default: Shape
    variants: dict[str, "Shape | OneOf"] = field(default_factory=dict)
    by: str | None = None

    def choose(self, node: Json) -> Shape:
        typed = node if self.by is None else node.get(self.by)
        kind = typed.get("type") if type(typed) is dict else None
        chosen = self.variants.get(kind, self.default) if type(kind) is str else self.default
        return chosen.choose(node) if isinstance(chosen, OneOf) else chosen


Rule: TypeAlias = Leaf | Shape | OneOf


def shape(tokens: str = "", /, **fields: Rule) -> Shape:
    """A shape whose `type`, and each of the space-separated `tokens`, is a TOKEN."""
    return Shape({"type": TOKEN, **dict.fromkeys(tokens.split(), TOKEN), **fields})
