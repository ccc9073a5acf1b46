import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_sidecar.normalise import Normalised
from nymgate_sidecar.spans import Span
from tests.sidecar.marked import STANDARD_RULES


@pytest.mark.parametrize(
    "marked",
    [
        "😀👩‍👩‍👧 e\u0301\u0301\r\n\ud83d ⟦ilse@example.com⟧\r\n",
        "İİİ ﬁ password: ⟦hunter2⟧",
        "\u200b⟦il\u200bse@exa\u00admple.c\u2060om⟧\u200b",
        "⟦ｉｌｓｅ＠ｅｘａｍｐｌｅ．ｃｏｍ⟧ ⟦４１１１\u3000１１１１\u3000１１１１\u3000１１１１⟧",
        "⟦415\u2011555\u20110132⟧ ⟦+44\u00a020\u00a07946\u00a00958⟧ ⟦٢١٩-٠٩-٩٩٩٩⟧",
        "⟦jose\u0301@example.com⟧",
        r"to:\n⟦ilse@example.com⟧\n⟦4111111111111111⟧\t⟦93.184.216.34⟧\\n⟦219-09-9999⟧",
        r"⟦jos\u00e9\u0040example.com⟧ \ud83d\ude00 b'⟦jos\xc3\xa9@example.com⟧'",
        "/find?q=mail%20⟦jos%C3%A9%40example.com⟧&tel=⟦%2B14155550132⟧&to=⟦a%2540example.com⟧",
        "\x1b[32m⟦ilse@example.com⟧\x1b[0m \\u001b[1;31m⟦93.184.216.34⟧\\u001b[0m",
        "&lt;⟦ilse&#64;example.com⟧&gt; 100% &bogus; %zz \\u12",
    ],
    ids=range(11),
)
def test_disguises_hide_nothing_and_offsets_stay_exact(check, marked):
    check(marked)


@pytest.mark.parametrize(
    "name", ["Ilse Varga", "Il\u200bse Var\u200dga", "Ｉｌｓｅ Ｖａｒｇａ", r"Ren\u00e9e Varga"]
)
def test_the_tagger_reads_the_normalised_text(check, name):
    check(f"😀 e\u0301\r\nPlease ask ⟦{name}⟧ about it.", "PERSON", STANDARD_RULES | {"PERSON"})


def test_a_windows_path_has_no_escapes():
    assert Normalised(r"C:\Users\nancy\temp and\nmore").text == "C:\\Users\\nancy\\temp and\nmore"


DISGUISED = {
    "a": "a",
    " ": " ",
    "\u200b": "",
    "Ｚ": "Z",
    "ﬁ": "fi",
    "e\u0301": "é",
    "%C3%A9": "é",
    r"\n": "\n",
    r"\ud83d\ude00": "😀",
    "&amp;": "&",
}


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(list(DISGUISED))))
def test_every_character_leads_back_to_the_whole_of_its_disguise(parts):
    normalised = Normalised("".join(parts))
    assert normalised.text == "".join(DISGUISED[part] for part in parts)
    original = offset = 0
    for part in parts:
        for _ in DISGUISED[part]:
            span = normalised.original_span(Span(offset, offset + 1, "X"))
            assert span[:2] == (original, original + len(part))
            offset += 1
        original += len(part)
