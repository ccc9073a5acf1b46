"""Numbers that a state gives to a person."""

import re
from collections.abc import Callable, Iterator

from presidio_analyzer import PatternRecognizer
from presidio_analyzer import predefined_recognizers as presidio
from stdnum.be import nn
from stdnum.br import cpf
from stdnum.ch import ssn as ahv
from stdnum.cl import rut
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.fr import nir
from stdnum.ie import pps
from stdnum.it import codicefiscale
from stdnum.mx import curp
from stdnum.pt import cc
from stdnum.se import personnummer

from nymgate_sidecar.rules.labels import OTHER, label_before
from nymgate_sidecar.spans import Span


def _passes(*recognizers: PatternRecognizer) -> Callable[[str], bool]:
    def check(value: str) -> bool:
        compact = re.sub(r"[ .]", "", value)
        return any(recognizer.analyze(compact, []) for recognizer in recognizers)

    return check


# Forms that need no label: their layout, with its check, is too rare to arise by chance.
_FORMS: dict[str, Callable[[str], bool]] = {
    r"\d{3}-\d\d-\d{4}": lambda value: not value.startswith("000"),
    r"\d{3} \d\d \d{4}|\d{3}\.\d\d\.\d{4}": _passes(presidio.UsSsnRecognizer()),
    r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]": _passes(presidio.UkNinoRecognizer()),
    r"\d\d\.?\d{3}\.?\d{3}-?[A-Z]": _passes(presidio.EsNifRecognizer()),
    r"[XYZ]\d{7}-?[A-Z]": _passes(presidio.EsNieRecognizer()),
    r"\d\d ?\d{6} ?[A-Z] ?\d\d ?\d": _passes(presidio.DeSocialSecurityRecognizer()),
    r"\d{6}[-+A]\d{3}[0-9A-Y]": _passes(presidio.FiPersonalIdentityCodeRecognizer()),
    r"\d\d \d{3} \d{3} \d{3}": idnr.is_valid,
    r"[12] ?\d\d ?[01]\d ?\d[0-9AB] ?\d{3} ?\d{3} ?\d\d": nir.is_valid,
    r"[A-Z]{3} ?[A-Z]{3} ?\d\d[A-Z]\d\d ?[A-Z][0-9L-V]{3}[A-Z]": codicefiscale.is_valid,
    r"\d{3}\.?\d{3}\.?\d{3}-\d\d": cpf.is_valid,
    r"\d{8} ?\d ?[A-Z]{2}\d": cc.is_valid,
    r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d": nn.is_valid,
    r"756\.?\d{4}\.?\d{4}\.?\d\d": ahv.is_valid,
    r"[A-Z]{4}\d{6}[HM][A-Z]{5}[0-9A-Z]\d": curp.is_valid,
    r"\d\d?\.\d{3}\.\d{3}-[0-9K]": rut.is_valid,
    r"\d{7}[A-W][ABW]": pps.is_valid,
    r"(?:19|20)?\d{6}[-+]\d{4}": personnummer.is_valid,
    r"[1-8]\d{5}(?:19|20)\d{9}[0-9X]": ric.is_valid,
}
_FLAGS = re.ASCII | re.IGNORECASE
_END = r"(?![A-Z0-9]|[-.]\d)"
_CHECKS = [(re.compile(f"(?:{form}){_END}", _FLAGS), check) for form, check in _FORMS.items()]
_ANY_FORM = re.compile(f"(?:{'|'.join(_FORMS)}){_END}", _FLAGS)

# From the first digit of something that holds at least five.
_DIGITS = re.compile(r"\d(?:[ ./-]?[A-Za-z]{0,6}\d){4,}+", re.ASCII)
_LETTERS_BEFORE = re.compile(
    r"(?<![A-Za-z0-9])(?:[A-Z]{3} [A-Z]{3} |[A-Z]{1,2}[ -]|[A-Za-z]{1,6})$", re.ASCII
)
_LABELLED = re.compile(
    r"(?:[A-Z]{1,2}[ -])?[A-Za-z]{0,6}\d[A-Za-z0-9]*"
    r"(?:[./-][A-Za-z0-9]+| \d[A-Za-z0-9]*| [A-Z](?:[A-Z]\d)?\b(?! [a-z]))*",
    re.ASCII,
)
# Dates, years, floats and versions.
_SOMETHING_ELSE = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d\d?([./-])\d\d?\1\d{4}|\d{4}-\d{4}|\d+\.(?!0$)\d+(?:-.*)?"
    r"|v?\d\.\d\d?\..*|\d\d?(?:\.\d\d?){2}"
)
_SPACE = re.compile(" ")
_INSIDE_CODE = re.compile(r"(?<=[A-Za-z0-9])|(?<=[0-9][-.])")


def find(text: str) -> Iterator[Span]:
    for digits in _DIGITS.finditer(text):
        starts = [digits.start()]
        if letters := _LETTERS_BEFORE.search(text, max(0, starts[0] - 8), starts[0]):
            starts.insert(0, letters.start())
        starts += (space.end() for space in _SPACE.finditer(text, *digits.span()))
        starts = [start for start in starts if not _INSIDE_CODE.match(text, start)]
        for start in starts:
            if span := _by_form(text, start):
                yield span
        if starts and (span := _by_label(text, starts[0], digits.start())):
            yield span


def _by_form(text: str, start: int) -> Span | None:
    if _ANY_FORM.match(text, start):
        for form, check in _CHECKS:
            if (match := form.match(text, start)) and check(match[0].upper()):
                by_chance = _could_be_any_id(match[0], label_before(text, start))
                return None if by_chance else Span(start, match.end(), "GOVID")
    return None


def _could_be_any_id(value: str, label: str | None) -> bool:
    """Hashes and serial numbers pass a check digit one time in ten to a hundred."""
    if re.fullmatch(r"[0-9a-f]+", value):
        return not value.isdigit() or label == OTHER
    return label == OTHER and re.fullmatch(r"\d+-\d+", value) is not None


def _by_label(text: str, start: int, first_digit: int) -> Span | None:
    """After "passport" or "ssn" any number counts, whatever its country and check digit."""
    match = _LABELLED.match(text, start)
    if not match or not 6 <= len(match[0]) <= 30 or _SOMETHING_ELSE.fullmatch(match[0]):
        return None
    if label_before(text, start) == "GOVID":
        return Span(start, match.end(), "GOVID")
    if start < first_digit and label_before(text, first_digit) == "GOVID":
        return Span(first_digit, match.end(), "GOVID")
    return None
