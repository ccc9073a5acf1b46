"""What an operator can say about redaction, for the instance and for one tenant."""

from typing import Annotated, Literal

import msgspec

Profile = Literal["standard", "strict", "off"]
# In rising order of strictness.
Action = Literal["pseudonymise", "mask", "block"]
Category = Annotated[str, msgspec.Meta(pattern=r"^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*\Z", max_length=32)]


class TenantRedaction(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What is left unset follows the instance."""

    profile: Profile | None = None
    # In place of the profile's list.
    categories: list[Category] | None = None
    actions: dict[Category, Action] = {}
    deny: dict[Category, list[str]] = {}
    patterns: dict[Category, list[str]] = {}
    allow_media: bool | None = None


class InstanceRedaction(TenantRedaction, kw_only=True):
    profile: Profile = "standard"
    allow_media: bool = False
    allow: list[str] = []
    # What extra spaCy pipelines and Presidio recognisers report, beyond the built-in categories.
    extra_categories: list[Category] = []
