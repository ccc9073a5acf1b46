"""Restoring in pieces equals restoring whole, undoes masking, and keeps JSON valid."""

import json

from nymgate_middleware.redaction.restorer import Pseudonyms, Restorer, restored
from tests.support.engine import Literals, mask, redactor

VALUES = ['Ilse "Izzy" Varga', "Ana", "Anabel", "Renée\\Ó", "4111111111111111", "a\nb", "😀 Bo"]
NOISE = [
    *'{}[]",:\\ \n\t_é',
    *("STAFF_ID", "staff_id_", "STAFF\\_", "\\n", "\\u00e9", "\\ud83d", '{"k":"', '": "', '"}'),
    *("banana", "true", "12", "\n 12\t", "```json\n"),
]
RESPELLINGS = [str, str.upper, str.lower, str.title, lambda text: text.replace("_", "\\_")]
ENGINE = redactor(Literals(*VALUES, category="STAFF_ID"), deny={"STAFF_ID": []})


def in_pieces(choices, text, vault):
    restorer = Restorer(Pseudonyms(vault))
    return "".join(map(restorer.feed, choices.pieces(text))) + restorer.feed("", last=True)


def undoes_masking(choices):
    text = choices.text(VALUES + NOISE, most=20)
    masked, exchange = mask(ENGINE, text)
    assert in_pieces(choices, masked, exchange.vault) == text, (text, masked)


def agrees_with_the_whole(choices):
    _, exchange = mask(ENGINE, choices.text(VALUES + NOISE))
    names = [entry.pseudonym for entry in exchange.vault.by_suffix.values()]
    spellings = [respell(name) for name in names for respell in RESPELLINGS]
    answer = choices.text(NOISE + spellings + [name[:-3] for name in names], most=20)
    whole, _ = restored(answer, Pseudonyms(exchange.vault))
    assert in_pieces(choices, answer, exchange.vault) == whole, answer


def keeps_json_valid(choices):
    """The model nests a value at any depth, and a program gets it back by parsing as often."""
    value = choices.pick(VALUES)
    name, exchange = mask(ENGINE, value)
    # Without quotes, which would start another level of JSON around the value.
    words = [word for word in NOISE if '"' not in word]
    before, after = (choices.text(words, most=3).replace('"', "") for _ in range(2))
    answer, levels = f"{before}{name}{after}", 1 + choices.below(4)
    for _ in range(levels):
        document = [choices.value(lambda: choices.text(NOISE)), {choices.text(NOISE): answer}]
        indent = choices.pick([None, 2, "\t"])
        answer = json.dumps(document, ensure_ascii=choices.one_in(2), indent=indent)
    result = in_pieces(choices, answer, exchange.vault)
    for _ in range(levels):
        [result] = json.loads(result)[1].values()
    assert result == f"{before}{value}{after}", answer


def check(choices):
    choices.pick([undoes_masking, agrees_with_the_whole, keeps_json_valid])(choices)
