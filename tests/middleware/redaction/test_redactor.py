import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.vault import Entry, Vault
from nymgate_middleware.wire.routes import APIS
from tests.middleware.redaction.test_restorer import Anywhere, documents, seeded, spans
from tests.support.engine import Literals, finish, identity, mask, redactor, shape_of


def sent(engine, body, api="chat"):
    finish(engine.begin(identity()).mask(body, APIS[api], 0))
    return body


def chat(*texts, **fields):
    return {"messages": [{"role": "user", "content": text} for text in texts], **fields}


def test_a_pseudonym_depends_on_the_value_tenant_and_secret_alone():
    def pseudonym(text="Ana", tenant="acme", secret=b"one"):
        engine = redactor(Literals("Ana", "ANA", "Bo"), secret)
        return mask(engine, text, identity(tenant))[0].split()[-1]

    # Stored vectors and responses hold pseudonyms, so the derivation may never change.
    assert pseudonym() == pseudonym("Bo and Ana") == "PERSON_p69skksk"
    assert len({pseudonym(), pseudonym("ANA"), pseudonym(tenant="b"), pseudonym(secret=b"2")}) == 4


def test_two_values_that_collide_get_different_pseudonyms():
    suffix = Vault(b"key").add("Ana", "PERSON").suffix
    vault = Vault(b"key")
    vault.hold(Entry("Bo", "PERSON", suffix, True))

    assert vault.add("Ana", "PERSON").suffix != suffix
    assert vault.by_suffix[suffix].value == "Bo"


def test_overlapping_spans_become_one_pseudonym():
    detector = Literals()
    detector.find = lambda _: [Finding(s, e, "PERSON") for s, e in ((4, 14), (4, 14), (7, 16))]

    assert shape_of(mask(redactor(detector), "Ask Ilse Varga-B today")[0]) == "Ask <PERSON> today"


def test_a_value_found_once_is_masked_throughout_on_word_boundaries():
    body = chat("ANA\u200bBEL, banabel", '{"note":"hi\\nAnabel"}', "I am Anabel")

    sent(redactor(Literals("Anabel", after="I am ")), body)

    assert [shape_of(message["content"]) for message in body["messages"]] == [
        "<PERSON>, banabel",
        '{"note":"hi\\n<PERSON>"}',
        "I am <PERSON>",
    ]


def test_an_ordinary_word_is_masked_only_where_it_was_found():
    engine = redactor(Literals("Will", after="I am ", distinctive=False))

    assert shape_of(mask(engine, "I am Will. Will you?")[0]) == "I am <PERSON>. Will you?"


def test_a_pseudonym_is_never_masked_again():
    engine = redactor(Literals("Ana EMAIL_k3x9q2mf"))

    masked, _ = mask(engine, "Ana EMAIL_k3x9q2mf")

    assert shape_of(masked) == "<PERSON> <EMAIL>"
    assert masked.endswith(" EMAIL_k3x9q2mf")


@seeded
@given(documents, spans)
def test_arguments_and_unknown_fields_stay_json(document, reported):
    call = {"function": {"arguments": json.dumps({"a": document})}}
    body = {"messages": [{"role": "assistant", "tool_calls": [call]}], "new": document}

    sent(redactor(Anywhere(*reported)), body)

    assert len(json.loads(call["function"]["arguments"])) == 1
    assert len(body) == 2


def test_a_text_is_scanned_once_for_each_tenant_policy_and_detector():
    detector = Literals("Ana")
    engine = redactor(detector)

    sent(engine, chat("first"))
    sent(engine, chat("first", "second"))
    sent(engine, chat("first", "second"))
    mask(engine, "first", identity("other"))
    mask(engine, "first", identity(profile="strict"))
    mask(engine, "first")
    detector.version = "2"
    mask(engine, "first")

    assert detector.calls == [["first"], ["second"], ["first"], ["first"], ["first"]]


def test_a_secret_with_escapes_is_scanned_whole_and_beside_its_key():
    detector = Literals('a"b', after="password: ", category="SECRET")

    masked, _ = mask(redactor(detector), json.dumps({"password": 'a"b'}))

    assert shape_of(masked) == '{"password": "<SECRET>"}'


def test_embedding_input_matches_word_by_word_in_any_case():
    engine = redactor(Literals("Ilse Varga", "varga"))

    [document] = sent(engine, {"input": ["Ilse Varga"]}, "embeddings")["input"]
    [query] = sent(engine, {"input": ["varga"]}, "embeddings")["input"]

    assert document.split()[1] == query
    assert shape_of(document) == "<PERSON> <PERSON>"


def test_only_constraints_that_reject_a_pseudonym_are_relaxed():
    properties = {
        "to": {"type": "string", "format": "email"},
        "default": {"pattern": "^(?!\\.)\\S+@\\S+$", "maxLength": 99},
        "day": {"format": "date"},
        "code": {"pattern": "^[A-Z]{3}$"},
    }
    body = chat("ana@example.com", tools=[{"function": {"parameters": {"properties": properties}}}])

    sent(redactor(Literals("ana@example.com", category="EMAIL")), body)

    assert properties == {
        "to": {"type": "string"},
        "default": {"maxLength": 99},
        "day": {"format": "date"},
        "code": {"pattern": "^[A-Z]{3}$"},
    }


def test_a_data_url_inside_a_text_leaves_as_one_pseudonym():
    text = '<img src="data:image/png;base64,iVBORw0KGgoAAAANSUhEUg==">'

    masked, exchange = mask(redactor(Literals()), text)

    assert shape_of(masked) == '<img src="<FILE>">'
    assert [entry.value for entry in exchange.vault.by_suffix.values()] == [text[10:-2]]


def test_a_file_id_does_not_excuse_the_data_beside_it():
    part = {"type": "file", "file": {"file_id": "f"}, "image_url": "data:image/png;base64,AAAA"}

    with pytest.raises(GatewayError, match="cannot be checked"):
        sent(redactor(Literals()), chat([part]))


@seeded
@given(
    st.lists(st.lists(st.sampled_from(["I am ", "Anabel ", "Bo Li ", "bo li ", "hi "]), max_size=4))
)
def test_a_conversation_is_masked_turn_by_turn_as_it_would_be_at_once(turns):
    texts = ["".join(words) for words in turns]
    growing, fresh = (redactor(Literals("Anabel", "Bo Li", after="I am ")) for _ in range(2))
    for count in range(len(texts)):
        sent(growing, chat(*texts[:count]))

    assert sent(growing, chat(*texts)) == sent(fresh, chat(*texts))
