"""Real all-MiniLM-L6-v2 embeddings, served on loopback in OpenAI's shape.

with MiniLM() as server:  # a Provider whose one model is MODEL
    config = {"providers": {"minilm": provider_config(server)}, ...}
"""

import base64
import functools

import numpy as np

from tests.support.dialects.vectors import inputs
from tests.support.provider import Provider

MODEL = "all-MiniLM-L6-v2"
_BATCH = 64
_LONGEST = 256


@functools.cache
def _model():
    """From the model hub's cache, downloaded on first use."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    download = functools.partial(hf_hub_download, f"Xenova/{MODEL}")
    tokenizer = Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.enable_truncation(_LONGEST)
    tokenizer.enable_padding()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(download("onnx/model.onnx"), options)


def vocabulary():
    ids = _model()[0].get_vocab()
    return sorted(ids, key=ids.get)


def embed(texts):
    """One unit-length row of 384 floats for each text."""
    tokenizer, session = _model()
    rows = []
    for start in range(0, len(texts), _BATCH):
        encoded = tokenizer.encode_batch(texts[start : start + _BATCH])
        ids = np.array([text.ids for text in encoded])
        mask = np.array([text.attention_mask for text in encoded])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        summed = (session.run(None, feed)[0] * mask[..., None]).sum(axis=1)
        rows.append(summed / np.linalg.norm(summed, axis=1, keepdims=True))
    return np.concatenate(rows).astype("<f4")


class MiniLM(Provider):
    def __init__(self, port=0):
        _model()
        super().__init__([MODEL], port)
        self.routes["POST /embeddings"] = embeddings


def embeddings(request, reply):
    texts = inputs(request)
    packed = request.json.get("encoding_format") == "base64"
    data = [
        {
            "object": "embedding",
            "index": index,
            "embedding": base64.b64encode(row.tobytes()).decode() if packed else row.tolist(),
        }
        for index, row in enumerate(embed(texts))
    ]
    tokens = sum(len(text.split()) for text in texts)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "model": MODEL, "data": data, "usage": usage}
