"""Where the recipe keeps its downloads and intermediate results."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    root: Path

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    def spacy_model(self, name: str) -> Path:
        return next(self.root.glob(f"conda/lib/python3.11/site-packages/{name}/{name}-*"))

    def corpus(self, name: str) -> Path:
        return self.root / "conda/lib/nltk_data/corpora" / name

    def debian(self, path: str) -> Path:
        return self.root / "debian/usr/share" / path
