"""Goes through a body along its shape, and lists the places that matter."""

import operator
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from nymgate_middleware.wire.shape import (
    CREDENTIAL,
    DATA,
    OWN_ID,
    PAYLOAD,
    REFERENCE,
    SCHEMA,
    TEXT,
    TOKEN,
    USER,
    Json,
    OneOf,
    Rule,
    Shape,
    Signed,
)

_is_token = re.compile(r"[\w.:/+=|-]*", re.ASCII).fullmatch
# In JSON inside a string, the at sign may be escaped. No URL or base64 holds a backslash.
_has_email = re.compile(r"\w(?:@|\\+u0040)[\w-]+\.\w").search
_is_payload = re.compile(r"data:.*|[^\s@\\]*", re.DOTALL).fullmatch


@dataclass(slots=True, eq=False)
class Block:
    """Reasoning of a kind that providers sign."""

    node: Json
    rule: Signed

    @property
    def proven(self) -> bool:
        return any(self.node.get(name) for name in self.rule.proof)

    @property
    def content(self) -> str:
        names = (*self.rule.proof, *self.rule.covered)
        return signed_content({name: self.node.get(name) for name in names})


def signed_content(fields: Json) -> str:
    """What identifies a signed block, the same for one that came whole or in pieces."""
    return msgspec.json.encode(sorted(pair for pair in fields.items() if pair[1])).decode()


class Slot(msgspec.Struct, eq=False, gc=False):
    """A string in the body. Subclasses stand for text that the body holds in other forms."""

    holder: Any
    key: Any
    by_model: bool
    # Whether a program parses it.
    is_data: bool
    # How many signed blocks precede it.
    epoch: int
    block: Block | None
    annotated: bool = False

    @property
    def covered(self) -> bool:
        """Whether a signature may cover this text."""
        return self.block is not None and self.key in self.block.rule.covered

    def read(self) -> str:
        text: str = self.holder[self.key]
        return text

    def write(self, text: str) -> None:
        self.holder[self.key] = text


class ValueSlot(Slot):
    """Any other JSON value, as its text. Keys and numbers are then scanned, and in context."""

    def read(self) -> str:
        # In a list, so that a lone number is JSON to the scan as well.
        return msgspec.json.encode([self.holder[self.key]]).decode()

    def write(self, text: str) -> None:
        [self.holder[self.key]] = msgspec.json.decode(text)


class SchemaSlot(ValueSlot):
    pass


class RestSlot(Slot):
    """The fields of an object that its shape does not name, as one JSON text."""

    def read(self) -> str:
        return msgspec.json.encode({name: self.holder[name] for name in self.key}).decode()

    def write(self, text: str) -> None:
        # Pair by pair, since a key may have been masked and the order has to stay.
        written = iter(msgspec.json.decode(text).items())
        names = set(self.key)
        pairs = [next(written, None) if pair[0] in names else pair for pair in self.holder.items()]
        self.holder.clear()
        self.holder.update(filter(None, pairs))


class Walk:
    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.blocks: list[Block] = []
        self.users: list[tuple[Any, Any]] = []
        self.references: list[str] = []
        self.own_ids: list[str] = []
        self.by_model = False
        self.by_tool = False
        self._block: Block | None = None
        # The outermost object with a role that the walk is in.
        self.turn: Json | None = None
        self.epoch = 0

    def attachment(self, holder: Any, key: Any, shape: Shape) -> bool:
        """Called at each attachment. Returns whether to go on into its fields."""
        return True

    def add(self, kind: type[Slot], holder: Any, key: Any, is_data: bool = True) -> None:
        self.slots.append(kind(holder, key, self.by_model, is_data, self.epoch, self._block))

    def visit(self, holder: Any, key: Any, rule: Rule) -> None:
        node = holder[key]
        kind = type(node)
        if kind is str:
            if node:
                self._string(holder, key, node, rule)
        elif node is None or kind is bool:
            pass
        elif kind is dict and rule is CREDENTIAL:
            # Field by field, so that an address in one header does not cost another its token.
            if any(map(_has_email, node)):
                self.add(ValueSlot, holder, key)
            else:
                for name in node:
                    self.visit(node, name, rule)
        elif kind is list and rule is not DATA:
            for index in range(len(node)):
                self.visit(node, index, rule)
        elif kind is dict and isinstance(rule, (Shape, OneOf)):
            shape = rule.choose(node) if isinstance(rule, OneOf) else rule
            if shape.stand_in is None or self.attachment(holder, key, shape):
                self.enter(node, shape)
        elif rule is not TOKEN or kind is dict:
            self.add(SchemaSlot if rule is SCHEMA else ValueSlot, holder, key)

    def enter(self, node: Json, shape: Shape, skip: str | None = None) -> None:
        outer = self.by_model, self.by_tool, self._block, self.turn
        role = node.get("role")
        if role and self.turn is None and skip is None:
            self.turn = node
        if shape.by_model or role == "assistant":
            self.by_model = True
        if shape.by_tool or role == "tool" or role == "function":
            self.by_tool = True
        block = shape.signed and Block(node, shape.signed)
        if block:
            self._block = block
            self.blocks.append(block)

        unnamed = []
        fields = shape.fields
        for name, value in node.items():
            rule = fields.get(name)
            if rule is None:
                unnamed.append(name)
            elif name == skip:
                pass
            elif type(value) is not str:
                self.visit(node, name, rule)
            elif value and not (rule is TOKEN and _is_token(value)):
                self._string(node, name, value, rule)
                if name == shape.annotated:
                    self.slots[-1].annotated = True
        if unnamed:
            self.add(RestSlot, node, unnamed)

        if block and block.proven:
            self.epoch += 1
        self.by_model, self.by_tool, self._block, self.turn = outer

    def _string(self, holder: Any, key: Any, text: str, rule: Rule) -> None:
        if type(rule) is OneOf:
            rule = rule.default
        if type(rule) is Shape:
            rule = rule.bare
        if rule is TEXT or rule is DATA or rule is SCHEMA:
            is_data = rule is not TEXT or self.by_tool
            self.slots.append(Slot(holder, key, self.by_model, is_data, self.epoch, self._block))
        elif rule is USER:
            self.users.append((holder, key))
        elif rule is CREDENTIAL:
            if _has_email(text):
                self.add(Slot, holder, key, False)
        else:
            if rule is REFERENCE:
                self.references.append(text)
            elif rule is OWN_ID:
                self.own_ids.append(text)
            if not (_is_payload if rule is PAYLOAD else _is_token)(text):
                self.add(Slot, holder, key, False)


def without(body: Json, dropped: set[int]) -> Json:
    """`body` less the objects of those `id()`s, and less a message that they alone filled.

    Only what changes is copied, so the objects that stay keep their `id()`.
    """
    return dict(_pruned(body, dropped)) if dropped else body


def _pruned(node: Any, dropped: set[int]) -> Any:
    if type(node) is dict:
        fields = {k: _pruned(item, dropped) for k, item in node.items() if id(item) not in dropped}
        return node if _same(node.values(), fields.values()) else fields
    if type(node) is list:
        items = [_pruned(item, dropped) for item in node if not _goes(item, dropped)]
        return node if _same(node, items) else items
    return node


def _same(old: Collection[Any], new: Collection[Any]) -> bool:
    return len(old) == len(new) and all(map(operator.is_, old, new))


def _goes(item: Any, dropped: set[int]) -> bool:
    content = item.get("content") if type(item) is dict else None
    emptied = type(content) is list and bool(content) and all(id(p) in dropped for p in content)
    return emptied or id(item) in dropped
