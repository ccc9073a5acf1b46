"""Real embeddings, a change of space, and Qdrant."""

import json

import pytest

from benchmarks.harness.facts import seeded_set
from tests.support.gateway import Gateway, merged, provider_config
from tests.support.memory import ON, Person, embedding_calls
from tests.support.minilm import MODEL, MiniLM
from tests.support.provider import Reply
from tests.support.qdrant import Qdrant


@pytest.fixture(scope="module")
def minilm():
    with MiniLM() as server:
        yield {
            "providers": {"minilm": provider_config(server)},
            "tiers": {"embeddings": [f"minilm/{MODEL}"]},
        }


@pytest.fixture
def qdrant():
    with Qdrant() as server:
        yield server


def in_qdrant(url, **settings):
    return merged(ON, {"memory": {"qdrant": {"url": url, **settings}}})


def load(person, texts):
    entries = [{"key_name": "test", "user": person.user, "text": text} for text in texts]
    person.admin("POST", "/memory/import", {"entries": entries}).raise_for_status()


@pytest.mark.parametrize("place", ["embedded", "qdrant"])
def test_meaning_finds_what_words_cannot(start_gateway, provider, minilm, qdrant, place):
    config = in_qdrant(qdrant.url) if place == "qdrant" else ON
    ana = Person(start_gateway(merged(config, minilm)).caller(), provider)
    load(ana, ["Terrified of spiders.", "Cycles to work.", "Ilse Varga adopted a beagle."])
    ana.note("Omar Haddad adopted a poodle.")
    assert ana.search("phobia")[0] == "Terrified of spiders."
    assert ana.search("Which dog does Varga own?")[0] == "Ilse Varga adopted a beagle."
    assert ana.but(user="bo").search("phobia") == []
    assert len(qdrant.points()) == (4 if place == "qdrant" else 0)


def test_the_benchmarks_set_is_what_it_says():
    texts, facts = seeded_set(2, 10_000)
    assert len(set(texts)) == 10_000 and len({fact.question for fact in facts}) == 200
    assert {fact.text for fact in facts} <= set(texts)


def test_qdrant_gets_no_text_and_keeps_nothing_that_is_erased(start_gateway, provider, qdrant):
    ana = Person(start_gateway(in_qdrant(qdrant.url)).caller(), provider)
    bo = ana.but(user="bo")
    ana.say("The lighthouse is closed.", "first-talk")
    entry = ana.note("The lighthouse has ninety steps.")
    bo.note("The lighthouse is white.")
    assert len(qdrant.points()) == 4
    assert not any(word in qdrant.wire for word in ("lighthouse", "example.com", "first-talk"))

    ana.admin("DELETE", f"/memory/{entry['id']}").raise_for_status()
    assert len(qdrant.points()) == 3
    ana.admin("DELETE", "/memory", user=ana.user).raise_for_status()
    assert len(qdrant.points()) == 1

    qdrant.down = True
    assert bo.search("lighthouse") == ["The lighthouse is white."]
    assert ana.admin("DELETE", "").status_code == 503
    qdrant.down = False
    ana.admin("DELETE", "").raise_for_status()
    assert qdrant.points() == []


def test_privacy_mode_refuses_a_hosted_qdrant(tmp_path):
    config = {"routing": {"privacy_mode": True}, "redaction": {"profile": "off"}}
    # Switched off, so that nothing would connect even if the check let it pass.
    config["memory"] = {"qdrant": {"url": "https://vectors.example.com"}}
    refused = Gateway(tmp_path, config).cli("check")
    assert refused.returncode and "memory.qdrant.url" in refused.stderr


def test_another_space_refuses_boot_until_a_reindex_which_resumes(start_gateway, provider):
    models = {"providers": {"openai": {"models": ["test-model", "other-model"]}}}
    gateway = start_gateway(merged(ON, models))
    ana = Person(gateway.caller(), provider)
    load(ana, [f"Shelf {number} holds jam." for number in range(70)])
    [old] = {entry["space"] for entry in ana.listed()}
    gateway.stop()

    gateway.config["tiers"] = {"embeddings": ["openai/other-model"]}
    assert "nymgate reindex" in gateway.cli("check").stderr
    provider.reset()
    provider.script(Reply(), Reply(status=400))
    assert "run `nymgate reindex` again" in gateway.cli("reindex").stderr
    assert gateway.cli("check").returncode

    provider.reset()
    assert json.loads(gateway.cli("reindex").stdout)["memory"] == {"embedded": 38, "skipped": 0}
    assert sum(len(call.json["input"]) for call in embedding_calls(provider)) == 38
    gateway.start()
    [new] = {entry["space"] for entry in ana.listed()}
    assert new != old and ana.search("shelf 7")[0] == "Shelf 7 holds jam."
