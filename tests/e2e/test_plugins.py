"""The example plugin, installed as a user would install it."""

import json

import pytest

from tests.support.exchange import Reply, ToolCall
from tests.support.gateway import PROVIDER_KEY, Gateway, merged, provider_config
from tests.support.samples import EMAIL, NAME, OTHER_EMAIL
from tests.support.sockets import Socket


@pytest.fixture(scope="module")
def gateway(example_plugin, default_config, shared_provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    (folder / "book.json").write_text(json.dumps({NAME: EMAIL}))
    changes = {
        "plugins": {"phonebook": {"file": "book.json", "notice": f"Escalate to {OTHER_EMAIL}."}},
        "providers": {"own": provider_config(shared_provider, "inhouse")},
        "chat": {"tool_rounds": 2},
    }
    with Gateway(folder, merged(default_config, changes), example_plugin) as gateway:
        yield gateway


def results(request):
    return [message["content"] for message in request.json["messages"] if message["role"] == "tool"]


def test_a_tool_gets_real_values_and_the_wire_does_not(caller, provider):
    provider.script(
        lambda request: Reply(
            None, [ToolCall("look_up", {"name": request.pseudonyms("PERSON")[0]})]
        ),
        lambda request: Reply(f"Write to {results(request)[0]}."),
    )
    with Socket(caller) as socket:
        done, _ = socket.ask(f"How do I reach my colleague {NAME}?")

    assert done["text"] == f"Write to {EMAIL}."
    assert "varga" not in provider.wire.lower()


def test_the_tool_loop_is_bounded_and_outlasts_bad_calls(caller, provider):
    calls = [ToolCall("look_up", {}), ToolCall("look_up", "{"), ToolCall("unknown", {})]
    provider.default = Reply("Hm. ", calls)
    with Socket(caller) as socket:
        done, _ = socket.ask("Go on for ever.")

    assert done["text"] == "Hm. " * 3
    assert provider.last.json["tool_choice"] == "none"
    assert results(provider.requests[1]) == [
        "The tool failed: KeyError.",
        "The arguments are not a JSON object.",
        "There is no such tool.",
    ]


def test_what_a_layer_adds_is_masked(caller, provider):
    caller.chat("Hello").raise_for_status()

    assert provider.last.json["messages"][0]["content"].startswith("Escalate to EMAIL_")


def test_a_provider_kind_is_used(caller, provider):
    caller.chat("Hello", "own/test-model").raise_for_status()

    assert provider.last.headers["x-inhouse-key"] == PROVIDER_KEY


def test_its_settings_are_not_shown(gateway):
    assert "book.json" not in gateway.admin("GET", "/meta").text


def test_an_installed_plugin_is_not_loaded_unless_it_is_named(
    example_plugin, shared_provider, tmp_path
):
    config = {"providers": {"own": provider_config(shared_provider, "inhouse")}}

    assert "providers.own.kind" in Gateway(tmp_path, config, example_plugin).cli("check").stderr


@pytest.mark.parametrize(
    ("plugins", "message"),
    [({"phonebok": {}}, "Did you mean `phonebook`"), ({"phonebook": {}}, "phonebook: KeyError")],
)
def test_a_plugin_that_cannot_start_refuses_boot(example_plugin, tmp_path, plugins, message):
    checked = Gateway(tmp_path, {"plugins": plugins}, example_plugin).cli("check")

    assert checked.returncode == 1
    assert message in checked.stderr
