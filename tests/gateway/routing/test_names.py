"""Rules, aliases, tiers and tasks, over a catalogue that changes."""

import pytest

from tests.support.exchange import Reply
from tests.support.gateway import Gateway, provider_config
from tests.support.provider import Provider
from tests.support.routing import events, manage, resolves_to, route, served_by
from tests.support.samples import EMAIL, LETTER, TEXT_ROUTES, body_for, refusal

MODELS = ["small", "medium", "large", "vectors", "other-vectors"]
EMBEDDINGS = "/v1/embeddings"


@pytest.fixture(scope="module")
def vendor():
    with Provider(MODELS) as vendor:
        yield vendor


@pytest.fixture(scope="module")
def gateway(vendor, pair, sidecar, tmp_path_factory):
    rates = {"small": (0.1, 0.4), "medium": (1, 4), "large": (10, 40)}
    rates |= {"vectors": (0.02, 0), "other-vectors": (0.1, 0)}
    config = {
        "providers": {
            "main": provider_config(vendor),
            "spare": provider_config(pair[1], models=["vectors", "spare-chat"]),
        },
        "prices": {f"main/{m}": {"input": i, "output": o} for m, (i, o) in rates.items()}
        | {"spare/vectors": {"input": 0.02}},
        "models": {"main/medium": {"context_window": 200_000, "capabilities": ["chat", "tools"]}},
        "tiers": {
            "pipeline": ["main/small"],
            "answer": ["main/large", "main/medium"],
            "embeddings": ["main/vectors", "main/other-vectors", "spare/vectors"],
        },
        "tasks": {"code_generation": ["main/medium"]},
        "rules": {"legacy": ["pipeline"]},
        "presets": {"thrifty": {"answer": ["main/small"]}},
        "redaction": {"sidecar_url": sidecar.url},
    }
    with Gateway(tmp_path_factory.mktemp("gateway"), config) as gateway:
        yield gateway


@pytest.fixture
def caller(gateway, vendor, second):
    vendor.reset()
    yield gateway.caller()
    if vendor.models != MODELS:
        relist(gateway, vendor, MODELS)


def relist(gateway, vendor, models):
    vendor.models = list(models)
    assert gateway.admin("POST", "/catalog/refresh").status_code == 200


def model_of(caller, name, text="Hi"):
    return served_by(caller.chat(text, model=name))


def test_each_kind_of_name(caller):
    expected = {
        "fast": "main/small",
        "balanced": "main/medium",
        "best": "main/large",
        "answer": "main/large",
        "legacy": "main/small",
        "summarization": "main/small",
        "code_generation": "main/medium",
        "spare-chat": "spare/spare-chat",
        "main/unlisted": "main/unlisted",
    }

    assert {name: model_of(caller, name) for name in expected} == expected
    assert refusal(caller.chat("Hi", model="unlisted")) == (404, "model_not_found")
    assert expected.keys() - {m.id for m in caller.openai.models.list()} == {"main/unlisted"}


def test_auto_follows_the_task(caller):
    response = caller.chat("Write a Python function that reverses a linked list.", model="auto")

    assert served_by(response) == "main/medium"
    assert response.headers["x-nymgate-task"] == "code_generation"


def test_a_rule_can_take_over_auto(caller):
    route(caller, "spare-chat", match="auto")

    assert model_of(caller, "auto", "Summarise this report.") == "spare/spare-chat"


def test_rules_come_first_and_the_most_specific_wins(caller):
    route(caller, "main/small", match="*")
    route(caller, "main/medium", match="gpt-*")
    first = route(caller, "main/small", match="answer")
    again = route(caller, "spare-chat", "answer", match="answer")

    assert [model_of(caller, name) for name in ("best", "gpt-4o")] == ["main/small", "main/medium"]
    assert resolves_to(caller, "answer") == ["spare/spare-chat", "main/large", "main/medium"]
    assert model_of(caller.gateway.caller(), "answer") == "main/large"
    assert first["id"] == again["id"]
    assert manage(caller, "DELETE", f"/routing-rules/{first['id']}").status_code == 204
    assert len(manage(caller, "GET", "/routing-rules").json()["data"]) == 2


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        (
            "/routing-rules",
            {"match": "x", "chain": ["main/small", "small"]},
            (400, "fallback_duplicate_model"),
        ),
        ("/routing-rules", {"match": "x", "chain": []}, (400, "invalid_request")),
        ("/routing-rules", {"match": "x", "chain": ["nobody/m"]}, (404, "model_not_found")),
        ("/aliases/small", {"pin": "main/large"}, (409, "alias_collides_with_model")),
        ("/aliases/answer", {}, (409, "alias_collides_with_model")),
        ("/aliases/x", {"cost_tier": "free"}, (400, "invalid_request")),
        ("/aliases/x", {"provider_preference": ["nobody"]}, (400, "invalid_request")),
        ("/preset", {"name": "thrify"}, (400, "invalid_request")),
    ],
)
def test_what_cannot_work_is_refused(caller, path, body, expected):
    assert refusal(manage(caller, "PUT", path, body)) == expected


@pytest.mark.parametrize(
    ("alias", "expected"),
    [
        ({"pin": "large"}, "main/large"),
        ({"capabilities": ["tools"], "cost_tier": "cheapest"}, "main/medium"),
        ({"min_context_window": 100_000, "cost_tier": "best"}, "main/medium"),
        ({"provider_preference": ["spare"]}, "spare/spare-chat"),
    ],
)
def test_an_alias_searches_the_catalogue(caller, alias, expected):
    assert manage(caller, "PUT", "/aliases/mine", alias).json()["resolves_to"][0] == expected
    assert model_of(caller, "mine") == expected


def test_a_starting_alias_can_be_replaced_and_deleted(caller):
    manage(caller, "PUT", "/aliases/fast", {"capabilities": ["vision"]})
    assert refusal(caller.chat("Hi", model="fast")) == (404, "alias_unresolvable")

    assert [manage(caller, "DELETE", "/aliases/fast").status_code for _ in "12"] == [204, 404]
    listed = manage(caller, "GET", "/aliases").json()["data"]
    assert [alias["name"] for alias in listed] == ["balanced", "best"]


def test_a_model_that_leaves_degrades_what_named_it_once(caller, gateway, vendor):
    manage(caller, "PUT", "/aliases/strict", {"pin": "main/medium"})
    manage(caller, "PUT", "/aliases/lenient", {"pin": "main/medium", "cost_tier": "best"})
    route(caller, "main/medium", "main/small")
    assert caller.get("/v1/health").json()["status"] == "ok"

    for _ in range(2):
        relist(gateway, vendor, {*MODELS, "new"} - {"medium"})

    assert refusal(caller.chat("Hi", model="strict")) == (404, "alias_unresolvable")
    assert [model_of(caller, name) for name in ("lenient", "routed")] == [
        "main/large",
        "main/small",
    ]
    health = caller.get("/v1/health").json()
    assert health["status"] == "degraded"
    assert {alias["name"] for alias in health["degraded_aliases"]} == {
        "strict",
        "lenient",
        "answer",
    }
    assert [event["match"] for event in events(caller, "rule.degraded")] == ["routed"]
    aliases = [event["alias"] for event in events(caller, "alias.degraded", at_least=3)]
    assert sorted(aliases) == ["answer", "lenient", "strict"]
    assert events(caller, "catalog.model_added") == [{"provider": "main", "model": "new"}]
    assert events(caller, "catalog.model_removed") == [{"provider": "main", "model": "medium"}]


def test_a_failed_refresh_keeps_the_catalogue(caller, gateway, vendor, monkeypatch):
    monkeypatch.setattr(vendor, "listing", lambda: {"error": "not now"})

    [main] = gateway.admin("POST", "/catalog/refresh").json()["providers"]

    assert main["problem"]
    assert model_of(caller, "small") == "main/small"


@pytest.mark.parametrize("name", ["embeddings", "routed", "auto"])
def test_embeddings_fall_back_only_to_the_same_model(caller, vendor, name):
    route(caller, "main/vectors", "main/other-vectors", "spare/vectors")
    vendor.default = Reply(status=500)

    assert served_by(caller.post(EMBEDDINGS, {"model": name, "input": "Hi"})) == "spare/vectors"
    assert {request.json["model"] for request in vendor.requests} == {"vectors"}


def test_embeddings_do_not_follow_an_alias_off_its_pin(caller, gateway, vendor):
    alias = {"pin": "main/other-vectors", "capabilities": ["embeddings"]}
    manage(caller, "PUT", "/aliases/index", alias)
    relist(gateway, vendor, set(MODELS) - {"other-vectors"})

    response = caller.post(EMBEDDINGS, {"model": "index", "input": "Hi"})

    assert refusal(response) == (404, "alias_unresolvable")


def test_the_pipeline_tier_pins_temperature_where_it_is_accepted(caller, vendor):
    caller.chat("Hi", model="pipeline", temperature=0.9)
    caller.chat("Hi", model="answer", temperature=0.9)
    refused = Reply(status=400, body={"error": {"message": "Unsupported value: 'temperature'."}})
    vendor.default = lambda request: refused if "temperature" in request.json else Reply()

    assert [caller.chat("Hi", model="pipeline").status_code for _ in "12"] == [200, 200]
    assert [r.json.get("temperature") for r in vendor.requests] == [0, 0.9, 0, None, None]


def test_an_allow_list_cannot_be_escaped(caller, gateway, vendor):
    route(caller, "main/large", match="*-big")
    route(caller, "main/large", "main/small", match="main/small")
    bound = gateway.caller(caller.tenant_id, models=["cheap-*", "main/small", "pipeline"])
    refused = [bound.chat("Hi", model=name) for name in ("cheap-big", "best", "auto", "large")]
    refused.append(bound.chat("Hi", model="pipeline", models=["large"]))
    refused.append(
        bound.chat("Hi", model="pipeline", tools=[{"type": "advisor", "model": "large"}])
    )

    assert {refusal(response) for response in refused} == {(403, "model_not_allowed")}
    assert model_of(bound, "main/small") == model_of(bound, "pipeline") == "main/small"
    assert {model.id for model in bound.openai.models.list()} == {"main/small", "pipeline"}


def test_a_preset_replaces_a_tenants_tiers_and_names_its_configuration(caller):
    before = caller.get("/v1/meta").json()["configuration_id"]
    manage(caller, "PUT", "/preset", {"name": "thrifty"})

    assert model_of(caller, "answer") == "main/small"
    assert caller.get("/v1/meta").json()["configuration_id"] == "thrifty-redacted"
    assert before.startswith("custom-")
    assert before in caller.gateway.logs
    manage(caller, "DELETE", "/preset")
    assert caller.get("/v1/meta").json()["configuration_id"] == before


def test_a_private_tenant_reaches_no_hosted_provider(caller, vendor, first):
    stored = caller.post("/v1/responses", {"model": "answer", "input": "Hi"}).json()["id"]
    manage(caller, "POST", "/providers", provider_config(first, "vllm", name="own", trusted=True))
    route(caller, "main/large", "own/test-model", "main/small")
    manage(caller, "PATCH", "", {"privacy_mode": True})
    vendor.reset()

    assert model_of(caller, "best") == model_of(caller, "routed", LETTER) == "own/test-model"
    assert EMAIL in first.wire
    for path in TEXT_ROUTES:
        response = caller.post(path, body_for(path, "Hi", model="main/large"))
        assert refusal(response) == (403, "model_not_allowed")
    assert caller.get(f"/v1/responses/{stored}").status_code == 404
    first.default = Reply(status=500)
    assert refusal(caller.chat("Hi", model="routed")) == (502, "upstream_exhausted")
    assert not vendor.requests
