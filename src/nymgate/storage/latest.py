"""Pages of a log, which is read from its end."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from nymgate.storage.pages import Cursor


@dataclass(frozen=True, slots=True)
class NewestFirst(Cursor):
    def applied(self, query: sa.Select[Any], column: sa.ColumnElement[str]) -> sa.Select[Any]:
        if self.after is not None:
            query = query.where(column < self.after)
        return query.order_by(column.desc()).limit(self.limit + 1)
