"""`nymgate scrub`: anonymise a file, one way."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import StrEnum
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, BinaryIO

import typer

from nymgate.cli.detection import ProfileOption, fail, load_detection
from nymgate.cli.options import Config

if TYPE_CHECKING:
    from nymgate_sidecar.spans import Detect

_BYTE_ORDER_MARK = "\ufeff"


class Format(StrEnum):
    TEXT = "text"
    CSV = "csv"
    JSONL = "jsonl"
    JSON = "json"


_SUFFIXES = {
    ".txt": Format.TEXT,
    ".log": Format.TEXT,
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".json": Format.JSON,
}


def scrub(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, allow_dash=True, help="UTF-8; - is standard input."
        ),
    ] = Path("-"),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Written only if all went well."),
    ] = None,
    file_format: Annotated[
        Format | None,
        typer.Option("--format", help="By default, as the file suggests."),
    ] = None,
    profile: ProfileOption = None,
    config: Config = None,
) -> None:
    """Replace what the detector finds in a file with <CATEGORY>. There is no way back."""
    file_format = file_format or _SUFFIXES.get(file.suffix.lower())
    name = "standard input" if file == Path("-") else str(file)
    show_progress = sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())
    detect = load_detection(config, profile).detect
    try:
        with _written(output) as sink, _opened(file, show_progress) as source:
            lines = TextIOWrapper(source, encoding="utf-8", newline="")
            sink.writelines(part.encode() for part in _scrubbed(lines, file_format, detect))
    except UnicodeDecodeError:
        fail(f"{name} is not UTF-8 text: save it as UTF-8.")
    except ValueError as error:
        fail(f"{name}: {error}.")
    except BrokenPipeError:
        raise
    except OSError as error:
        fail(f"cannot scrub {name} into {output or 'standard output'}: {error.strerror}.")


def _scrubbed(lines: Iterator[str], file_format: Format | None, detect: "Detect") -> Iterable[str]:
    from nymgate_sidecar.scrubbing import jsonlines, table, text

    scrubbers = {
        Format.TEXT: text.scrub,
        Format.CSV: table.scrub,
        Format.JSONL: jsonlines.scrub,
        Format.JSON: jsonlines.scrub_whole,
    }
    first = next(lines, "")
    if "\0" in first:
        # UTF-16 decodes as UTF-8 with a NUL between letters, and nothing in it would be found.
        raise ValueError("it holds NUL bytes, so it is binary or UTF-16: save it as UTF-8 text")
    mark = _BYTE_ORDER_MARK if first.startswith(_BYTE_ORDER_MARK) else ""
    first = first.removeprefix(mark)
    if file_format is None:
        is_object = first.startswith('{"') and first.rstrip().endswith("}")
        file_format = Format.JSONL if is_object else Format.TEXT
    return chain([mark], scrubbers[file_format](chain([first], lines), detect))


def _opened(file: Path, show_progress: bool) -> AbstractContextManager[BinaryIO]:
    if file == Path("-"):
        return sys.stdin.buffer
    if not (show_progress and file.is_file()):
        return file.open("rb")
    from rich.console import Console
    from rich.progress import wrap_file

    return wrap_file(
        file.open("rb"), file.stat().st_size, description="Scrubbing", console=Console(stderr=True)
    )


@contextmanager
def _written(output: Path | None) -> Iterator[IO[bytes]]:
    """A file is replaced in one step, at the end: it may be the input itself."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():
        with output.open("wb") as device:
            yield device
    else:
        target = output.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".scrub-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as sink:
                yield sink
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
