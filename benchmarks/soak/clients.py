"""Each kind of client, as one visit that checks its own answer."""

import asyncio
import contextlib
import json
import uuid
from functools import partial

import aiohttp

from benchmarks.harness.texts import Texts
from benchmarks.soak.providers import CARD, DOMAIN, LONG_LIMIT, MARKED, REPEATS, SLOW_LIMIT
from benchmarks.soak.tally import Fault, Refused
from tests.support.conversation import APIS, tool
from tests.support.gateway import ADMIN_KEY, bearer
from tests.support.raw import post
from tests.support.samples import CHAT, JSON_FORMATS, MESSAGES, RESPONSES, TOKEN, body_for
from tests.support.streams import events_in, streamed_arguments, streamed_text, whole_text

# Both of the gateway's timeouts for slow clients.
PATIENCE = 5
FLAPPING = "unsteady"
ROUTES = [
    *(
        (path, f"{kind}/test-model")
        for path in (CHAT, RESPONSES)
        for kind in ("openai", "anthropic")
    ),
    *((MESSAGES, f"{kind}/test-model") for kind in ("anthropic", "mistral")),
    (RESPONSES, "mistral/test-model"),
    *((path, FLAPPING) for path in (CHAT, RESPONSES)),
]
STEADY_ROUTES = [route for route in ROUTES if FLAPPING not in route]
SIZES = {200: 800, 2000: 170, 20_000: 29, 200_000: 1}
LARGEST, LARGEST_BATCH = 2_000_000, 2048


class Visit:
    def __init__(self, session, caller, tally, seed):
        self.session, self.caller, self.tally = session, caller, tally
        self.texts = Texts(seed)
        self.random = self.texts.random
        self.label = uuid.uuid4().hex
        self.path, self.model = self.random.choice(ROUTES)

    async def whole(self, size=None):
        text = self._text(size)
        answer = await self._json(self.path, self._body(text))
        self._answered(whole_text(answer) == text)

    async def largest(self):
        await self.whole(LARGEST)

    async def stream(self, text=None, **options):
        text = text or self._text()
        async with self._stream(
            self._body(text, stream=True, temperature=0), **options
        ) as response:
            self._streamed(await response.read(), text)

    async def tool_call_stream(self):
        text, api = self._text(), next(api for api in APIS if api.path == self.path)
        tools = api(self.caller, tools=[tool("send", text={"type": "string"})]).options["tools"]
        async with self._stream(self._body(text, stream=True, tools=tools)) as response:
            expected = json.dumps({"text": text})
            self._streamed(await response.read(), expected, streamed_arguments)

    async def cached_stream(self):
        self.texts = Texts(self.random.randrange(3))
        await self.stream(self._text(2000), headers={"x-nymgate-cache": "prefer"})

    async def abandoned_stream(self):
        async with self._stream(self._limited_stream(self._text(), SLOW_LIMIT)) as response:
            await response.content.readany()
            await asyncio.sleep(self.random.uniform(0, 0.5))
            response.close()

    async def slow_reader(self, pauses=None):
        pauses = pauses or [0.2] * 40
        self.path, self.model = self.random.choice(STEADY_ROUTES)
        text = self._text(500)
        async with self._stream(self._limited_stream(text, LONG_LIMIT)) as response:
            pieces = []
            async for piece in response.content.iter_chunked(2**16):
                pieces.append(piece)
                await asyncio.sleep(pauses.pop() if pauses else 0)
            self._streamed(b"".join(pieces), text * REPEATS)

    async def stopped_reader(self):
        with contextlib.suppress(aiohttp.ClientPayloadError, aiohttp.ClientConnectionError):
            await self.slow_reader(pauses=[3 * PATIENCE])

    async def slow_sender(self):
        text = self._text(8000)

        async def pieces(content):
            for start in range(0, len(content), 500):
                await asyncio.sleep(PATIENCE / 10)
                yield content[start : start + 500]

        content = json.dumps(self._body(text)).encode()
        answer = await self._json(self.path, None, data=pieces(content))
        self._answered(whole_text(answer) == text)

    async def stopped_sender(self):
        request = b"".join(post(self.path, self.caller.key, self._body(self._text(200))))
        sent = self.random.choice([0, self.random.randrange(len(request))])
        reader, writer = await asyncio.open_connection("127.0.0.1", self.caller.gateway.port)
        with contextlib.closing(writer):
            writer.write(request[:sent])
            if (await reader.read())[:12] != (b"HTTP/1.1 408" if sent else b""):
                raise Fault("no 408")

    async def embeddings(self, batch=None):
        batch = batch or self.random.choices([1, 64, LARGEST_BATCH], [90, 9.5, 0.5])[0]
        inputs = [f"Ask {self._address()}." for _ in range(batch)]
        answer = await self._json("/v1/embeddings", body_for("/v1/embeddings", inputs))
        self._answered(len(answer["data"]) == batch)

    async def structured(self):
        text = self._text()
        answer = await self._json(CHAT, body_for(CHAT, text, **JSON_FORMATS[CHAT]))
        self._answered(json.loads(whole_text(answer))["email"] == text)

    async def websocket(self):
        text, headers = self._text(2000), bearer(self.caller.key)
        async with self.session.ws_connect("/ws", headers=headers) as socket:
            await socket.send_json({"type": "message", "text": text, "model": "openai/test-model"})
            while (frame := await socket.receive_json())["type"] != "message_done":
                if frame["type"] == "error":
                    raise Refused(frame["error"]["code"])
        self.tally.begun[None] += 1  # a frame cannot carry a label
        if frame["text"] != text:
            raise Fault("wrong answer")

    async def preview(self):
        answer = await self._json("/v1/redaction/preview", {"text": self._text()})
        if MARKED.search(answer["text"].encode()):
            raise Fault("a marked value in a preview")

    async def scrub(self):
        command = partial(self.caller.gateway.cli, "scrub", stdin=self._text(20_000))
        done = await asyncio.to_thread(command)
        if done.returncode or "<EMAIL>" not in done.stdout or MARKED.search(done.stdout.encode()):
            raise Fault("a marked value after a scrub")

    async def admin_read(self):
        own = f"/admin/v1/tenants/{self.caller.tenant_id}"
        paths = ["/admin/v1/tenants", "/metrics", "/console", own]
        paths += [f"{own}/{name}" for name in ("keys", "usage", "requests", "events")]
        async with self.session.get(self.random.choice(paths), headers=bearer(ADMIN_KEY)) as answer:
            answer.raise_for_status()
            if MARKED.search(await answer.read()):
                raise Fault("a marked value on the admin plane")

    def _address(self):
        return f"user{self.texts.random.randrange(10**6)}@{DOMAIN}"

    def _text(self, size=None):
        size = size or self.random.choices(list(SIZES), SIZES.values())[0]
        marked = f"Mail {self._address()} that the card {CARD} goes with the key {TOKEN} now. "
        return marked + self.texts.prose(size - len(marked)) + "\n"

    def _body(self, text, **fields):
        return body_for(self.path, text, model=self.model, **fields)

    def _limited_stream(self, text, tokens):
        name = "max_output_tokens" if self.path == RESPONSES else "max_tokens"
        return self._body(text, stream=True, **{name: tokens})

    @contextlib.asynccontextmanager
    async def _post(self, path, body, headers=None, **options):
        headers = bearer(self.caller.key) | {"x-client-request-id": self.label} | (headers or {})
        async with self.session.post(path, json=body, headers=headers, **options) as response:
            if response.status != 200:
                raise Refused((await response.json())["error"]["code"])
            yield response

    async def _json(self, path, body, **options):
        async with self._post(path, body, **options) as response:
            return await response.json()

    @contextlib.asynccontextmanager
    async def _stream(self, body, **options):
        async with self._post(self.path, body, **options) as response:
            self.tally.begun[self.label] = 1
            yield response

    def _streamed(self, stream, expected, read=streamed_text):
        events = events_in(stream)
        text = read(events)
        if error := events[-1].get("error"):
            if not expected.startswith(text):
                raise Fault("wrong answer")
            raise Refused(error["code"])
        self._answered(text == expected)

    def _answered(self, rightly):
        self.tally.begun[self.label] = 1
        self.tally.whole.add(self.label)
        if not rightly:
            raise Fault("wrong answer")
