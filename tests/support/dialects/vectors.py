"""Embeddings and moderations: one result for each input."""

import base64
import math
import re
import struct
import zlib

from tests.support.exchange import new_id

DIMENSIONS = 64


def inputs(request):
    given = request.json["input"]
    return [given] if isinstance(given, str) or isinstance(given[0], int) else given


def vector(text, dimensions=DIMENSIONS):
    """A hashed bag of words, so that texts which share words lie close together."""
    counts = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        counts[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*counts)
    return [count / length for count in counts]


def embeddings(request, reply):
    data = []
    for index, text in enumerate(inputs(request)):
        embedding = vector(str(text), request.json.get("dimensions") or DIMENSIONS)
        if request.json.get("encoding_format") == "base64":
            embedding = base64.b64encode(struct.pack(f"<{len(embedding)}f", *embedding)).decode()
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": reply.input_tokens, "total_tokens": reply.input_tokens}
    return {"object": "list", "model": request.json.get("model"), "data": data, "usage": usage}


def moderations(request, reply):
    result = {"flagged": False, "categories": {"hate": False}, "category_scores": {"hate": 0.01}}
    results = [result for _ in inputs(request)]
    return {"id": new_id("modr-"), "model": request.json.get("model"), "results": results}
