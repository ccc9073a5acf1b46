"""Prompts, answers and keys reach no log, metric or stored file, even at debug level."""

import json

from tests.support.exchange import Reply
from tests.support.gateway import ADMIN_KEY, PROVIDER_KEY
from tests.support.process import eventually
from tests.support.samples import TEXT_ROUTES, body_for

MARK = "quillfeather"
ADDRESS = f"{MARK}@corp.example"
UNMASKED = "the walrus likes marmalade"
TEXT = f"Write to {ADDRESS} that {UNMASKED}."


def test_nothing_that_was_said_is_kept(start_gateway, sidecar, provider):
    gateway = start_gateway()
    caller = gateway.caller()
    outcomes = [
        Reply(),
        Reply(status=400, body={"error": {"message": f"Cannot read {TEXT}"}}),
        Reply(body=f"not JSON: {TEXT}"),
        Reply(die_after=3),
        Reply(status=500, body=TEXT),
    ]

    for provider.default in outcomes:
        for path in TEXT_ROUTES:
            for stream in (False, True):
                body = body_for(path, TEXT, stream=stream, user=ADDRESS)
                caller.post(path, body, headers={"x-nymgate-user": ADDRESS}, params={"q": ADDRESS})
    caller.chat(TEXT, model=ADDRESS)
    caller.chat([{"type": "image_url", "image_url": {"url": f"{provider.url}/{ADDRESS}"}}])
    caller.get(f"/v1/responses/{ADDRESS}")
    caller.get(f"/{ADDRESS}")
    caller.post("/v1/redaction/preview", {"text": TEXT})
    caller.request("POST", "/v1/chat/completions", content=json.dumps({"messages": TEXT})[:-2])
    metrics = gateway.metrics()
    gateway.stop()

    assert provider.requests
    assert "nymgate_requests_total" in metrics
    assert gateway.logs
    files = {path.name: path.read_bytes() for path in gateway.data_dir.rglob("*") if path.is_file()}
    texts = {"log": gateway.logs, "sidecar log": sidecar.logs, "metrics": metrics}
    places = files | {name: text.encode() for name, text in texts.items()}
    private = (MARK, UNMASKED, caller.key, PROVIDER_KEY, ADMIN_KEY)
    assert not [
        (n, word) for n, kept in places.items() for word in private if word.encode() in kept
    ]


def test_each_call_leaves_one_json_log_line_with_its_id(gateway, caller):
    request_id = caller.chat("Hello").headers["x-request-id"]

    lines = eventually(lambda: [line for line in gateway.logs.splitlines() if request_id in line])

    assert [json.loads(line)["status"] for line in lines] == [200]
