"""Results as a table on a terminal, and as JSON elsewhere."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec


def wants_json(as_json: bool) -> bool:
    return as_json or not sys.stdout.isatty()


def print_json(content: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(content)) + b"\n")


def print_rows(rows: Sequence[Any], columns: Sequence[str], as_json: bool, empty: str) -> None:
    if wants_json(as_json):
        print_json({"object": "list", "data": rows})
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD)
    for row in msgspec.to_builtins(rows):
        table.add_row(*(Text(_cell(name, row[name])) for name in columns))
    Console().print(table if rows else empty)


def _cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column.endswith("_at"):
        return datetime.fromtimestamp(value, UTC).strftime("%Y-%m-%d %H:%M")
    return str(value)
