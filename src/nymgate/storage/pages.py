"""Ids that sort by age, and lists that page by them."""

import secrets
import time
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

T = TypeVar("T")


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


@dataclass(frozen=True, slots=True)
class Cursor:
    limit: int = 100
    after: str | None = None

    def applied(self, query: sa.Select[Any], column: sa.ColumnElement[str]) -> sa.Select[Any]:
        """Asks for one row too many, which tells `page` that there are more."""
        if self.after is not None:
            query = query.where(column > self.after)
        return query.order_by(column).limit(self.limit + 1)

    def page(self, items: list[T]) -> "Page[T]":
        return Page(items[: self.limit], len(items) > self.limit)


@dataclass(frozen=True, slots=True)
class NewestFirst(Cursor):
    def applied(self, query: sa.Select[Any], column: sa.ColumnElement[str]) -> sa.Select[Any]:
        if self.after is not None:
            query = query.where(column < self.after)
        return query.order_by(column.desc()).limit(self.limit + 1)


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    data: list[T]
    has_more: bool
    object: str = "list"
