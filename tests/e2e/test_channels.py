"""The generic webhook, Telegram and Slack, against fakes of the two services."""

import base64
import hmac
import json
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from standardwebhooks.webhooks import Webhook

from tests.support.exchange import Reply
from tests.support.gateway import Gateway, merged
from tests.support.loopback import LoopbackServer
from tests.support.process import eventually
from tests.support.samples import EMAIL, LETTER, refusal

SECRET = base64.b64encode(b"a secret for channels").decode()
TOKEN = "123456:token-for-tests"


def channel(kind, service, **settings):
    given = {"kind": kind, "key": "env:KEY", "secret": "env:SECRET", "senders": [7, "U7"]}
    return (
        given
        | {"token": "env:TOKEN", "base_url": service.url, "model": "openai/test-model"}
        | settings
    )


@pytest.fixture(scope="module")
def shared_service():
    with LoopbackServer() as service:
        yield service


@pytest.fixture
def service(gateway, shared_service, provider):
    def answer(request):
        too_long = len(request.json["text"].encode("utf-16-le")) > 2 * 4096
        return Reply(status=400 if too_long else 200, body={"ok": not too_long})

    gateway.admin("DELETE", "/tenants/default/memory").raise_for_status()
    shared_service.reset()
    shared_service.default = answer
    return shared_service


@pytest.fixture(scope="module")
def gateway(default_config, shared_service, tmp_path_factory):
    gateway = Gateway(
        tmp_path_factory.mktemp("gateway"), default_config | {"memory": {"enabled": True}}
    )
    key = json.loads(gateway.cli("keys", "create", "bots").stdout)["secret"]
    gateway.env |= {"KEY": key, "SECRET": SECRET, "TOKEN": TOKEN}
    kinds = {"hook": "webhook", "spare": "webhook", "telegram": "telegram", "slack": "slack"}
    gateway.config["channels"] = {name: channel(kinds[name], shared_service) for name in kinds}
    with gateway:
        yield gateway


def hook(gateway, message, name="hook", secret=SECRET, message_id=None):
    body, now, message_id = json.dumps(message), datetime.now(UTC), message_id or uuid.uuid4().hex
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    return gateway.http.post(f"/channels/{name}", content=body, headers=headers)


def telegram(gateway, text, sender=7, secret=SECRET, update_id=None, chat="private"):
    message = {
        "from": {"id": sender},
        "chat": {"id": 99 if chat == "private" else -1, "type": chat},
        "text": text,
    }
    update = {"update_id": update_id or time.time_ns(), "message": message}
    headers = {"x-telegram-bot-api-secret-token": secret}
    return gateway.http.post("/channels/telegram", json=update, headers=headers)


def slack(gateway, envelope, secret=SECRET, age=0):
    body, stamp = json.dumps(envelope), str(int(time.time() - age))
    digest = hmac.digest(secret.encode(), f"v0:{stamp}:{body}".encode(), "sha256").hex()
    headers = {"x-slack-request-timestamp": stamp, "x-slack-signature": f"v0={digest}"}
    return gateway.http.post("/channels/slack", content=body, headers=headers)


def mention(text, **fields):
    event = {"type": "app_mention", "user": "U7", "channel": "C1", "ts": str(time.time())}
    return {"type": "event_callback", "event": event | {"text": f"<@UBOT> {text}"} | fields}


def delivered(service, count=1):
    eventually(lambda: len(service.requests) >= count)
    return [request.json for request in service.requests]


def test_a_webhook_is_answered_in_its_response_and_keeps_its_history(gateway, provider):
    first = hook(gateway, {"sender": "U7", "text": LETTER, "session": "s"})
    hook(gateway, {"sender": "U7", "text": "Again", "session": "s"})

    assert first.json() == {"text": LETTER}
    assert len(provider.last.json["messages"]) == 3
    assert EMAIL not in provider.wire


def test_a_webhook_refuses_strangers_replays_and_nonsense(gateway, provider):
    message = {"sender": 7, "text": "Hi"}
    hook(gateway, message, message_id="once").raise_for_status()

    assert refusal(hook(gateway, message, message_id="once")) == (409, "conflict")
    assert refusal(hook(gateway, message, secret="b3RoZXI=")) == (401, "invalid_api_key")
    assert refusal(hook(gateway, message | {"sender": 8})) == (403, "insufficient_scope")
    assert refusal(hook(gateway, {"sender": 7})) == (400, "invalid_request")
    assert refusal(hook(gateway, message | {"text": "x" * 2**20})) == (413, "request_too_large")
    assert len(provider.requests) == 1


def test_a_webhook_that_was_refused_is_answered_when_it_comes_again(gateway, provider):
    gateway.admin("DELETE", "/tenants/default/memory").raise_for_status()
    message, quota = {"sender": 7, "text": "Hi"}, "/tenants/default/quota"
    gateway.admin("PUT", quota, {"day": {"requests": {"cap": 0}}}).raise_for_status()
    refused = hook(gateway, message, message_id="again")
    gateway.admin("DELETE", quota).raise_for_status()

    assert refusal(refused) == (429, "quota_exceeded")
    assert int(refused.headers["retry-after"]) > 0
    assert hook(gateway, message, message_id="again").json() == {"text": "Hi"}


def test_a_webhook_that_a_stop_cut_short_is_answered_when_it_comes_again(gateway, provider):
    message = {"sender": 7, "text": "Hi", "session": "cut"}
    provider.script(Reply(stall_after=1))
    with ThreadPoolExecutor() as threads:
        first = threads.submit(hook, gateway, message, message_id="cut")
        eventually(lambda: provider.requests)
        gateway.process.send_signal(signal.SIGQUIT)
    gateway.restart()

    assert refusal(first.result()) == (503, "service_unavailable")
    assert hook(gateway, message, message_id="cut").json() == {"text": "Hi"}


def test_a_malformed_signature_is_a_wrong_one(gateway):
    stamp = str(int(time.time()))
    headers = {"webhook-id": "1", "webhook-timestamp": stamp, "webhook-signature": "nonsense"}

    assert gateway.http.post("/channels/hook", json={}, headers=headers).status_code == 401


def test_what_was_said_in_private_is_not_recalled_where_others_read(gateway, service, provider):
    direct = {"type": "message", "channel_type": "im"}
    messages = [
        lambda: telegram(gateway, "My salary is 90."),
        lambda: slack(gateway, mention("My salary is 90.", channel="D1", **direct)),
        lambda: telegram(gateway, "Which salary?", chat="supergroup"),
        lambda: slack(gateway, mention("Which salary?")),
        lambda: slack(gateway, mention("Which salary?", channel="D2", **direct)),
    ]
    for count, send in enumerate(messages, 1):
        send()
        delivered(service, count)

    assert ["is 90" in request.prompt for request in provider.requests[2:]] == [False, False, True]


def test_a_key_bound_to_one_user_cannot_serve_several_senders(shared_service, tmp_path):
    gateway = Gateway(tmp_path, {"redaction": {"profile": "off"}})
    key = json.loads(gateway.cli("keys", "create", "bots", "--user", "ana").stdout)["secret"]
    gateway.env |= {"KEY": key, "SECRET": SECRET, "TOKEN": TOKEN}
    gateway.config["channels"] = {"bot": channel("slack", shared_service)}

    assert "bound to one user" in gateway.cli("check").stderr


def test_telegram_answers_a_listed_sender_once(gateway, service, provider):
    assert telegram(gateway, "Hi", secret="wrong").status_code == 401
    assert telegram(gateway, "Hi", sender=8).status_code == 200
    assert [telegram(gateway, LETTER, update_id=1).status_code for _ in range(2)] == [200, 200]
    telegram(gateway, "Last")

    assert [(sent["chat_id"], sent["text"]) for sent in delivered(service, 2)] == [
        (99, LETTER),
        (99, "Last"),
    ]
    assert service.last.path == f"/bot{TOKEN}/sendMessage"
    assert EMAIL not in provider.wire
    assert TOKEN not in gateway.logs


def test_a_long_answer_arrives_whole_despite_throttling(gateway, service, provider):
    answer = "😀😀😀😀 " * 1000
    provider.script(Reply(answer, cuts=1000))
    service.script(Reply(status=429, body={"ok": False, "parameters": {"retry_after": 1}}))

    telegram(gateway, "Tell me a lot")

    assert "".join(sent["text"] for sent in delivered(service, 4)[1:]) == answer


def test_slack_answers_a_mention_in_its_thread_as_text(gateway, service, provider):
    event = mention(f"Mail <mailto:{EMAIL}|{EMAIL}> &lt;!channel&gt;")

    slack(gateway, event).raise_for_status()

    [sent] = delivered(service)
    assert sent["text"] == f"Mail {EMAIL} &lt;!channel&gt;"
    assert (sent["channel"], sent["thread_ts"]) == ("C1", event["event"]["ts"])
    assert service.last.headers["authorization"] == f"Bearer {TOKEN}"
    assert EMAIL not in provider.wire


def test_slack_is_verified_and_bots_and_strangers_get_no_answer(gateway, service):
    challenge = {"type": "url_verification", "challenge": "abc"}
    assert slack(gateway, challenge).json() == {"challenge": "abc"}
    assert slack(gateway, challenge, secret="wrong").status_code == 401
    assert slack(gateway, challenge, age=600).status_code == 401

    for event in (mention("One", bot_id="B1"), mention("Two", user="U8"), mention("Three")):
        slack(gateway, event).raise_for_status()

    assert [sent["text"] for sent in delivered(service)] == ["Three"]


def test_a_disconnected_channel_stays_silent_after_a_restart(gateway):
    assert gateway.admin("DELETE", "/tenants/default/channels/spare").status_code == 204
    gateway.restart()

    listed = gateway.admin("GET", "/tenants/default/channels").json()["data"]

    assert [entry["id"] for entry in listed] == ["hook", "slack", "telegram"]
    assert hook(gateway, {"sender": 7, "text": "Hi"}, "spare").status_code == 404


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"channels": {"bot": {"senders": []}}}, "channels.bot.senders"),
        ({"channels": {"bot": {"kind": "slak"}}}, "Did you mean `slack`"),
        ({"channels": {"bot": {"key": "env:TOKEN"}}}, "channels.bot.key"),
        ({"channels": {"bot": {"base_url": None}}, "routing": {"privacy_mode": True}}, "privacy"),
    ],
)
def test_a_mistake_refuses_boot(shared_service, tmp_path, changes, named):
    config = merged({"channels": {"bot": channel("slack", shared_service)}}, changes)
    environment = {"KEY": "ng-0", "SECRET": SECRET, "TOKEN": TOKEN}

    checked = Gateway(tmp_path, config, environment).cli("check")

    assert checked.returncode == 1
    assert named in checked.stderr
