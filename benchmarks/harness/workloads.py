"""A request of any size for each interface, and the check of its answer."""

import itertools
import json
import resource
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.harness.mirror import STREAMED_SHARE, reflection
from tests.support.exchange import pseudonyms, strings
from tests.support.gateway import Gateway, provider_config
from tests.support.process import clean_environment

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
PREVIEW = "/v1/redaction/preview"
# By name, each provider's kind. The last speaks chat alone.
_KINDS = {"openai": "openai", "anthropic": "anthropic", "chat": "deepseek"}
_SCHEMA = {
    "type": "object",
    "properties": {"turns": {"type": "array", "items": {"type": "string"}}},
    "required": ["turns"],
    "additionalProperties": False,
}


def gateway_to(mirror, directory):
    """Default settings, with a provider for each side of each translation."""
    mirror.base_url = f"{mirror.url}/v1"
    config = {
        "providers": {name: provider_config(mirror, kind) for name, kind in _KINDS.items()},
        "prices": {f"{name}/test-model": {"input": 1.0, "output": 2.0} for name in _KINDS},
    }
    return Gateway(directory, config)


def cpu_of_command(command):
    """The CPU-seconds of a command that succeeds, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.check_output(command, env=clean_environment(), text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


class Workload(NamedTuple):
    path: str
    body: dict
    # Raises unless the gateway's answer is right.
    check: Callable[[bytes], None]


def conversation(path, provider, texts, **fields):
    """The texts as turns, up to the user's last."""
    roles = itertools.cycle(("user", "assistant"))
    turns = [{"role": next(roles), "content": text} for text in texts]
    if turns[-1]["role"] == "assistant":
        turns.pop()
    body = {"model": f"{provider}/test-model", **fields}
    body["input" if path == RESPONSES else "messages"] = turns
    if path == MESSAGES:
        body["max_tokens"] = 1024
    expected = reflection(body)

    def check(answer):
        if body.get("stream"):
            said = _streamed(answer)
            right = expected.startswith(said) and len(said) > len(expected) / STREAMED_SHARE / 2
        else:
            right = expected in strings(json.loads(answer))
        _require(right, answer)

    return Workload(path, body, check)


def structured(texts):
    wanted = {"type": "json_schema", "json_schema": {"name": "turns", "schema": _SCHEMA}}
    return conversation(CHAT, "openai", texts, response_format=wanted)


def embeddings(texts):
    """In base64, as the SDKs ask for them."""
    body = {"model": "openai/test-model", "input": texts}
    body |= {"encoding_format": "base64", "dimensions": 256}

    def check(answer):
        _require(len(json.loads(answer)["data"]) == len(texts), answer)

    return Workload("/v1/embeddings", body, check)


def preview(texts):
    def check(answer):
        _require(b"@corp.example" not in answer and pseudonyms(answer.decode(), "EMAIL"), answer)

    return Workload(PREVIEW, {"body": conversation(CHAT, "openai", texts).body}, check)


def _streamed(answer):
    pieces = []
    for line in answer.splitlines():
        if line.startswith(b"data: {"):
            event = json.loads(line.removeprefix(b"data: "))
            delta = (event.get("choices") or [event])[0].get("delta") or ""
            pieces.append(delta if isinstance(delta, str) else _said_in(delta))
    return "".join(pieces)


def _said_in(delta):
    return delta.get("content") or delta.get("text") or ""


def _require(right, answer):
    if not right:
        raise RuntimeError(f"Wrong answer: {answer[:300]} ... {answer[-300:]}")
