"""A Starlette app of your own, wrapped in the redaction layer. See docs/library.md."""

import json
import os

from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse, StreamingResponse
from starlette.routing import Route

from nymgate.library import Redacted


async def chat(request):
    body = await request.json()
    prompt = body["messages"][-1]["content"]
    print(f"The app sees: {prompt}", flush=True)
    text = f"You said: {prompt}"  # call your model here

    if body.get("stream"):
        return StreamingResponse(events(text), media_type="text/event-stream")
    message = {"role": "assistant", "content": text}
    return JSONResponse({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})


async def events(text):
    for character in text:
        chunk = {"choices": [{"index": 0, "delta": {"content": character}}]}
        yield f"data: {json.dumps(chunk)}\n\n"
    yield "data: [DONE]\n\n"


async def health(request):
    return PlainTextResponse("ok")


routes = [Route("/v1/chat/completions", chat, methods=["POST"]), Route("/healthz", health)]
app = Redacted(Starlette(routes=routes), secret=os.environ["NYMGATE_SECRET"])
