"""Runs a command's write to the store, and records it in the audit log."""

import getpass
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nymgate.cli.boot import with_store

if TYPE_CHECKING:
    from nymgate.storage.store import Store

T = TypeVar("T")


def audited(config: Path | None, action: str, write: Callable[["Store"], Awaitable[T]]) -> T:
    """`action` is the name of the admin route that does the same."""
    from nymgate.audit.log import AuditEntry, AuditLog
    from nymgate.audit.subject import Subject
    from nymgate_middleware.errors import GatewayError

    async def work(store: "Store") -> T:
        entry = AuditEntry(source="cli", action=action, actor=_user())
        try:
            result = await write(store)
        except Exception as error:
            entry.error = error.code if isinstance(error, GatewayError) else "internal_error"
            raise
        else:
            subject = Subject()
            subject.take_from(result)
            entry.tenant_id, entry.resource_id = subject.tenant_id, subject.resource_id
            return result
        finally:
            await AuditLog(store.database).record(entry)

    return with_store(config, work)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container often runs under a number that has no name.
        return f"uid {os.getuid()}"
