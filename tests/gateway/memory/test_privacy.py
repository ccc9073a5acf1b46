"""Memory reaches only its owner, leaves only masked, rests encrypted, and can be erased."""

import itertools
import json

import pytest
import sqlalchemy as sa

from nymgate.storage.engines import Postgres
from tests.support.backends import at
from tests.support.detector import Detector, spans_reply
from tests.support.memory import ON, PATHS, Person, embedding_calls
from tests.support.provider import Reply

FACT = "The safe is behind the painting of a lighthouse."
QUESTION = "Where is the safe?"


def test_nobody_recalls_anothers_memory(backend, provider):
    gateways = backend.start(ON)
    tenants = [gateways[0].caller().tenant_id for _ in range(2)]
    people = [
        Person(gateways[0].caller(tenant, name=key), provider, user)
        for tenant, key, user in itertools.product(tenants, ("a", "a:b"), ("c", "b:c"))
    ]
    for number, person in enumerate(people):
        person.say(f"The safe is in room {number}.", "same")
        person.note(f"The safe is on floor {number}.", key_name=("a", "a:b")[number // 2 % 2])
    for (number, person), session in itertools.product(enumerate(people), ("same", "other")):
        prompt = person.but(caller=at(gateways[-1], person.caller)).say(QUESTION, session).prompt
        assert f"room {number}" in prompt and f"floor {number}" in prompt
        assert prompt.count("room") == prompt.count("floor") == 1


def test_a_new_key_of_the_same_name_keeps_it_and_a_bound_key_cannot_borrow_it(ana):
    ana.say(FACT, "one")
    gateway, tenant = ana.caller.gateway, ana.caller.tenant_id
    ana.admin("DELETE", f"/keys/{ana.caller.key_id}").raise_for_status()
    assert FACT in ana.but(caller=gateway.caller(tenant)).say(QUESTION, "two").prompt
    assert FACT not in ana.but(caller=gateway.caller(tenant, user="bo")).say(QUESTION, "one").prompt


@pytest.mark.parametrize("api", PATHS)
def test_recalled_values_go_out_masked_and_come_back_restored(ana, api):
    ana.say("Send the invoice to Ilse Varga at ilse.varga@example.org.", "one", Reply(), api)
    answer = ana.post("Who gets the invoice?", "two", Reply(), api)
    assert "Ilse Varga at ilse.varga@example.org" in answer.text
    assert embedding_calls(ana.provider)
    assert not any(value in ana.provider.wire.lower() for value in ("varga", "ilse ", ana.user))


def test_a_value_stays_masked_where_the_detector_would_now_miss_it(start_gateway, provider):
    def only_in_the_instructions(request):
        found = [[[7, 13, "PERSON", True]] * (t == "Advise Quorra.") for t in request.json["texts"]]
        return spans_reply(found)

    def reply(request):
        if "response_format" in request.json:
            marks = dict.fromkeys(("relevance", "completeness", "accuracy", "tone"), 90)
            return Reply(json.dumps(marks))
        return Reply()

    with Detector() as detector:
        detector.default = only_in_the_instructions
        judged = {"reflection": {"enabled": True, "model": "openai/test-model"}}
        gateway = start_gateway({**ON, **judged, "redaction": {"sidecar_url": detector.url}})
        ana = Person(gateway.caller(), provider)
        ana.note("The office has a boat.")
        history = [{"role": "system", "content": "Advise Quorra."}]
        ana.say("The boat is moored by Quorra.", "one", Reply(), history=history)

        provider.default = reply
        for session in ("one", "two"):
            named = {"x-nymgate-session": session, "x-nymgate-user": ana.user}
            answer = ana.caller.chat("Which boat?", headers={**named, "x-nymgate-reflect": "on"})
            assert answer.headers["x-nymgate-reflection"] == "passed"
            assert "moored by Quorra" in answer.text
        assert ana.search("moored")
    assert "quorra" not in provider.wire.lower()


def test_a_tenant_in_privacy_mode_is_searched_without_a_hosted_provider(ana):
    ana.admin("PATCH", "", {"privacy_mode": True}).raise_for_status()
    ana.note(FACT)
    assert ana.search(QUESTION) == [FACT]
    assert not ana.provider.requests


def stored(gateway, backend):
    """Every row of memory, and every key and item of a session in Redis."""
    url = backend.storage.get("database_url")
    sqlite = f"sqlite:///{gateway.data_dir}/nymgate.db"
    engine = Postgres(url).engine if url else sa.create_engine(sqlite)
    with engine.connect() as db:
        tables = "memories", "memory_owners"
        found = [tuple(row) for t in tables for row in db.exec_driver_sql(f"SELECT * FROM {t}")]
    engine.dispose()
    if backend.redis:
        with backend.redis.client() as redis:
            found += [(key, redis.lrange(key, 0, -1)) for key in redis.keys("nymgate:session:*")]
    return found


def test_it_rests_encrypted_and_erasing_leaves_nothing_in_any_tier(backend, provider):
    gateways = backend.start(ON)
    ana = Person(gateways[0].caller(), provider)
    elsewhere = ana.but(caller=at(gateways[-1], ana.caller))
    erasures = [("/memory", {"user": ana.user}), ("/memory", {}), ("", {})]
    for path, filters in erasures:
        ana.say(FACT, "private-talk")
        ana.note("The safe opens with a brass key.", tags=["valuables"])
        assert FACT in elsewhere.say(QUESTION, "second-talk").prompt
        kept = stored(gateways[0], backend)
        words = "lighthouse", "brass", "valuables", ana.user, "private-talk"
        assert kept and not any(word in repr(kept) + gateways[0].logs for word in words)

        assert ana.admin("DELETE", path, **filters).status_code == 204
        assert stored(gateways[0], backend) == []
        if path:
            assert elsewhere.listed() == elsewhere.listed("/sessions") == ana.search(QUESTION) == []
            assert elsewhere.say(QUESTION, "private-talk").prompt == QUESTION


def test_a_store_that_is_down_does_not_fail_the_call(shared_backend, provider):
    [gateway] = shared_backend.start(ON)
    ana = Person(gateway.caller(), provider)
    ana.say(FACT, "one")
    with shared_backend.postgres.stopped():
        response = ana.post(QUESTION, "one")
    assert (response.status_code, response.headers["x-nymgate-memory"]) == (200, "unavailable")
