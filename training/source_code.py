"""Source code, API descriptions and technical manuals, as text that must stay untouched."""

import gzip
import html
import random
import re
from collections.abc import Iterator
from pathlib import Path

from nymgate_sidecar.model.lexicon import Lexicon
from training import examples, prose
from training.examples import UNSURE, Example
from training.values import PRODUCTS
from training.workspace import Workspace

# How many files of each kind to take three passages from.
FILES = {".py": 7000, ".go": 3000, ".rs": 2000, ".js": 3000, ".ts": 800, ".rb": 800, ".php": 600,
            ".json": 3500, ".txt": 2500, ".html": 1500, ".md": 1200, ".toml": 200, ".sh": 300,
            ".css": 200, ".c": 600, ".yml": 200}  # fmt: skip
# Languages that we do not cover: their ordinary text must not be taken for names.
OTHER_HANDBOOKS = (
    "ar-MA ca-ES cs-CZ el-GR fa-IR hr-HR id-ID ja-JP ko-KR nb-NO pl-PL ro-RO ru-RU sv-SE tr-TR "
    "vi-VN zh-CN zh-TW en-US en-US en-US"
).split()
CREDIT = re.compile(
    r".*(?:(?i:authors?\b.?[:=_]|copyright|thanks|contributed|written by|et al)|\b[A-Z]\. [A-Z]).*"
)


def _unsure_of_names(text: str, lexicon: Lexicon) -> Example:
    """Real code does name people, so whatever may be a name is left out of the loss."""
    spans = [(*line.span(), UNSURE) for line in CREDIT.finditer(text)]
    for word in re.finditer(r"\b([^\W\d_]{3,})\b(?=((?: [A-Z][^\W\d_]+){0,2}))", text):
        traits = lexicon.traits(word[1])
        is_name = traits["given_name"] >= 10 and traits["english_capitalised"] >= 11
        if is_name and (word[2] or word[1].title() not in PRODUCTS):
            spans.append((word.start(), word.end() + len(word[2]), UNSURE))
        elif traits["place"] >= 11 and word[1].istitle():
            spans.append((*word.span(), UNSURE))
    return examples.from_spans(text, spans)


def _read(path: Path) -> str:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = content[:400_000].decode(errors="ignore")
    return html.unescape(re.sub(r"<[^>]*>", "", text)) if path.suffix == ".html" else text


def _code(workspace: Workspace, rng: random.Random) -> Iterator[str]:
    files = sorted(path for path in (workspace / "code").rglob("*") if path.is_file())
    for suffix, count in FILES.items():
        kind = [path for path in files if path.name.removesuffix(".gz").endswith(suffix)]
        # Large files hold more variety, but a few huge tables must not fill the sample.
        weights = [min(path.stat().st_size, 30_000) for path in kind]
        for path in rng.choices(kind, weights, k=count):
            text = _read(path)
            for _ in range(3):
                start = rng.randrange(len(text) + 1)
                yield text[start : start + 330].partition(" ")[2].rpartition(" ")[0]


def _interface_strings(workspace: Workspace) -> list[str]:
    """Django's labels and messages in some 95 languages: short texts without a name."""
    catalogues = sorted((workspace / "code").rglob("django.po"))
    texts = (path.read_text(encoding="utf-8") for path in catalogues)
    return [message for text in texts for message in re.findall(r'(?m)^msgstr "(.+)"$', text)]


def collect(workspace: Workspace) -> None:
    rng = random.Random(0)
    lexicon = Lexicon(workspace / "model")
    foreign = rng.sample(list(prose.declarations(workspace)), 5000)
    foreign += rng.sample(_interface_strings(workspace), 9000)
    for locale in OTHER_HANDBOOKS:
        paragraphs = list(prose.handbook(workspace, locale))
        foreign += [text[:200] for text in rng.sample(paragraphs, min(300, len(paragraphs)))]
    for name, texts in (("code", _code(workspace, rng)), ("foreign", foreign)):
        labelled = (_unsure_of_names(text, lexicon) for text in texts if text.strip())
        examples.write(workspace / f"taught/{name}.jsonl", labelled)
