"""Entries of memory, as the admin plane takes and gives them."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from nymgate_middleware.memory.owner import MAX_NAME, Owner
from nymgate_middleware.redaction.carried import Carried, Excerpt

MAX_ENTRY_CHARACTERS = 4000

Kind = Literal["conversation", "long_term"]
Label = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME)]
Text = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ENTRY_CHARACTERS)]
Importance = Annotated[float, msgspec.Meta(ge=0, le=1)]


class EntryFields(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    key_name: Label
    user: Label
    text: Text
    importance: Importance = 0.5
    tags: Annotated[list[Label], msgspec.Meta(max_length=20)] = []
    # The conversation that it comes from. Erasing that one erases it.
    session: Label | None = None
    # Whether the user's other sessions recall it too.
    shared: bool = True


class MemoryEntry(EntryFields, kw_only=True):
    id: str
    object: Literal["memory"] = "memory"
    tenant_id: str
    kind: Kind = "long_term"
    role: Literal["user", "assistant"] | None = None
    created_at: int
    expires_at: int | None = None
    # That of its vector, once it has one.
    space: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant_id, self.key_name, self.user)


class Stored(NamedTuple):
    entry: MemoryEntry
    carried: tuple[Carried, ...] = ()

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.entry.text, self.carried)
