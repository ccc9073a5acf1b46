"""Through the redaction layer, a stream of any API is restored however it is cut, and an answer
with fields of the wrong type raises nothing but a GatewayError.
"""

import contextlib
import json

from fuzz.restorer import ENGINE, NOISE, VALUES
from nymgate.providers.translation import Translation
from nymgate_middleware.answer import send_whole, stream_start
from nymgate_middleware.call import SCOPE_KEY, Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.layer import Redaction
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.routes import match_route
from tests.support.dialects import chat, messages, responses
from tests.support.engine import finish, identity
from tests.support.exchange import Reply, Request, ToolCall, frame
from tests.support.samples import CHAT, MESSAGES, RESPONSES, body_for
from tests.support.streams import events_in, streamed_arguments, streamed_text

DIALECTS = {
    CHAT: chat.chat,
    MESSAGES: messages.message,
    RESPONSES: lambda request, reply: responses.Responses().create(request, reply),
}


def relayed(path, value, provider, stream=True):
    """The events that the client gets, when `provider` answers the masked request."""
    body, received = body_for(path, value, stream=stream), []
    call = Call("req_fuzz", {}, match_route("POST", path)[0], identity=identity(), body=body)

    async def app(scope, receive, send):
        await provider(Request("POST", path, "", {}, call.payload()), send)

    async def send(message):
        received.append(message.get("body", b""))

    finish(Redaction(app, ENGINE)({"type": "http", SCOPE_KEY: call}, None, send))
    return events_in(b"".join(received))


async def send_stream(send, chunks):
    await send(stream_start())
    for chunk in chunks:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body", "body": b""})


def translation_from(choices, path):
    """For a client of another API. It reports a malformed answer by a ValueError."""
    if path == RESPONSES:
        return None
    client = choices.pick([other for other in DIALECTS if other != path])
    names = [match_route("POST", each)[0].api.name for each in (client, path)]
    return Translation(*names, body_for(client, "Hi"), default_max_tokens=100)


def damaged(choices, node):
    """`node` with one value, at any depth, replaced by another of any type."""
    if not (node and isinstance(node, dict | list)) or choices.one_in(6):
        return choices.value(lambda: choices.text(["STAFF_ID_", "text", "index", "type", "delta"]))
    place = choices.pick(list(node) if isinstance(node, dict) else range(len(node)))
    node[place] = damaged(choices, node[place])
    return node


def check(choices):
    path, value = choices.pick(list(DIALECTS)), choices.pick(VALUES)
    # Prose, since JSON around the value would have it escaped.
    prose = [word for word in NOISE if '"' not in word]
    before, after = (choices.text(prose, most=4).replace('"', "") for _ in range(2))
    cuts, thinking = choices.cuts(40), choices.pick([None, "STAFF_"])

    def answer(request):
        text = f"{before}{request.prompt}{after}"
        call = ToolCall("note", {"text": text}, id="call_1")
        reply = Reply(text, [call], thinking, cited=[request.prompt], cuts=cuts)
        return DIALECTS[path](request, reply)

    async def sound_stream(request, send):
        stream, size = "".join(answer(request)).encode(), 7 + choices.below(1000)
        await send_stream(send, [stream[at : at + size] for at in range(0, len(stream), size)])

    async def damaged_stream(request, send):
        events = events_in("".join(answer(request)).encode())
        for _ in range(1 + choices.below(3)):
            at = choices.below(len(events))
            events[at] = damaged(choices, events[at])
        if translation := translation_from(choices, path):
            with contextlib.suppress(ValueError):
                for event in [*objects(events), None] if path == CHAT else objects(events):
                    translation.events(event)
        await send_stream(send, [frame(event).encode() for event in events])

    async def damaged_whole(request, send):
        body = damaged(choices, answer(request))
        if isinstance(body, dict) and (translation := translation_from(choices, path)):
            with contextlib.suppress(ValueError):
                translation.answer(body)
        await send_whole(send, 200, json.dumps(body).encode())

    provider = choices.pick([sound_stream, damaged_stream, damaged_whole])
    if provider is sound_stream:
        events, expected = relayed(path, value, provider), f"{before}{value}{after}"
        assert streamed_text(events) == expected, events
        assert json.loads(streamed_arguments(events)) == {"text": expected}, events
    else:
        with contextlib.suppress(GatewayError):
            relayed(path, value, provider, stream=provider is damaged_stream)
