"""Unlabelled prose, in passages of a few sentences."""

import gzip
import html
import random
import re
from collections.abc import Iterable, Iterator

from training.workspace import Workspace

EUROPARL = {
    "en": "english", "de": "german", "fr": "french", "es": "spanish", "it": "italian",
    "pt": "portuguese", "nl": "dutch", "da": "danish", "sv": "swedish", "fi": "finnish",
}  # fmt: skip
FORTUNES = {
    "en": "art computers cookie education food humorists kids knghtbrd law linux literature love "
    "men-women news people politics science sports startrek work zippy",
    "de": "de/anekdoten de/fussball de/infodrom de/witze de/zitate de/wusstensie de/stilblueten "
    "de/sprueche de/channel-debian.fortunes de/hauptgericht de/kuchen de/letzteworte de/quiz",
    "es": "es/*.fortunes",
    "it": "it/italia it/adams it/computer it/itatrek it/leggi it/luke it/norm it/zuse",
    "pt": "brasil",
}
PASSAGE_CHARACTERS = 240
FRAMENET_SENTENCES = 40_000


def untokenise(text: str) -> str:
    """Undoes the spaces that a corpus's tokeniser put around punctuation."""
    text = re.sub(r" (?=[,.;:!?)%]|n't\b|['’] ?(?:s|m|re|ve|ll|d|t)\b)", "", text)
    text = re.sub(r"(?<=\w['’]) (?=(?:s|m|re|ve|ll|d|t)\b)", "", text)
    text = re.sub(r"(?i)\b([cdjlmnst]|qu|un|\w*ll) ?' ?(?=[aeiouhyéèê])", r"\1'", text)
    return re.sub(r"(?<=[($¿¡]) ", "", text)


def _passages(sentences: Iterable[str], separator: str) -> Iterator[str]:
    passage = ""
    for sentence in sentences:
        if passage and len(passage) + len(sentence) > PASSAGE_CHARACTERS:
            yield passage
            passage = ""
        passage += separator + sentence if passage else sentence
    yield passage


def masc(workspace: Workspace) -> Iterator[str]:
    """Mail, tweets, blogs, letters, news, fiction and speech in American English."""
    folder = workspace.corpus("masc_tagged")
    genres = dict(line.split() for line in (folder / "categories.txt").read_text().splitlines())
    for path in sorted(folder.glob("*/*.txt")):
        lines = path.read_text(errors="ignore").splitlines()
        sentences = [untokenise(re.sub(r"_[^_ ]*( |$)", r"\1", line)).strip() for line in lines]
        genre = genres.get(str(path.relative_to(folder)))
        by_line = genre in ("email", "spam", "twitter", "letters", "movie-script")
        yield from _passages(filter(None, sentences), "\n" if by_line else " ")


def framenet(workspace: Workspace) -> list[str]:
    """Sentences from books and newspapers that have a capital letter after the first word."""
    sentences = {
        untokenise(html.unescape(text)).strip()
        for path in workspace.corpus("framenet_v17").glob("lu/*.xml")
        for text in re.findall(r"<text>([^<]{20,200})</text>", path.read_text())
        if re.search(r"\w,? [A-Z][a-z]", text)
    }
    return random.Random(0).sample(sorted(sentences), FRAMENET_SENTENCES)


def europarl(workspace: Workspace, language: str) -> Iterator[str]:
    for path in sorted((workspace.corpus("europarl_raw") / EUROPARL[language]).iterdir()):
        lines = path.read_text(errors="ignore").splitlines()
        yield from (untokenise(line.strip()) for line in lines if 20 < len(line) < 350)


def fortunes(workspace: Workspace, language: str) -> Iterator[str]:
    for pattern in FORTUNES.get(language, "").split():
        for path in sorted(workspace.debian("games/fortunes").glob(pattern)):
            for fortune in path.read_text(errors="ignore").split("\n%\n"):
                if 20 < len(fortune) < 500:
                    yield re.sub(r"(?<=[\w,])\n(?=\w)", " ", fortune)


def jargon(workspace: Workspace) -> Iterator[str]:
    """The Jargon File, where people and programs stand side by side."""
    text = gzip.decompress(workspace.debian("dictd/jargon.dict.dz").read_bytes()).decode()
    for paragraph in re.split(r"\n\s*\n", re.sub(r"[{}]", "", text)):
        if re.search(r"[a-z] [A-Z][a-z]", paragraph) and len(paragraph) > 80:
            yield " ".join(paragraph.split())[:300].rpartition(" ")[0]


def declarations(workspace: Workspace) -> Iterator[str]:
    """Articles of the Universal Declaration of Human Rights, in some 300 languages."""
    for path in sorted(workspace.corpus("udhr2").glob("*.txt")):
        lines = path.read_text(errors="ignore").splitlines()[30:]
        yield from (line.strip()[:120] for line in lines if len(line) > 60)


def handbook(workspace: Workspace, locale: str) -> Iterator[str]:
    """The Debian Administrator's Handbook, less the paragraphs that were never translated."""
    english = set() if locale == "en-US" else set(handbook(workspace, "en-US"))
    for path in sorted(workspace.debian(f"doc/debian-handbook/html/{locale}").glob("*.html")):
        for markup in re.findall(r'<div class="para">(.*?)</div>', path.read_text(), re.DOTALL):
            paragraph = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())[:400]
            if len(paragraph) > 20 and paragraph not in english:
                yield paragraph
