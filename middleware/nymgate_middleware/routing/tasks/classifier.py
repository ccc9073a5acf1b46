"""Names the task in a user's turn: a linear model over its words, plus tell-tale phrases."""

import tomllib
from functools import cache
from importlib import resources
from operator import mul

import msgspec

from nymgate_middleware.routing.tasks.cues import Cues
from nymgate_middleware.routing.tasks.reading import END, read
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.turns import last_user_texts

TASKS = (
    "complex_reasoning",
    "code_generation",
    "code_review",
    "task_decomposition",
    "summarization",
    "intent_extraction",
    "reflection",
    "validation",
    "cheap_inference",
    "general",
)
WEIGHTS_FILE = resources.files(__package__) / "weights.msgpack"
# A word has one byte for each task, in steps of this many cue points.
WEIGHT_STEP = 0.125
# `general` is the safest chain to be wrong with, so another task has to beat it by this much.
_MARGIN = 1.5


def last_user_text(body: Json, api: Api) -> str:
    """As much of the last user turn as `classify` reads, so that a large one is never copied."""
    texts = last_user_texts(body, api)
    if len(texts) > 1:
        return f"{texts[0][:END]}\n{texts[-1][-END:]}"
    return texts[0] if texts else ""


def classify(text: str) -> str:
    """One of TASKS, and `general` for a text with no word that is known."""
    cues, weights = _model()
    turn = read(text)
    known = {name: strength for name, strength in turn.features().items() if name in weights}
    by_cues = cues.scores(turn)
    if not by_cues and known.keys() <= turn.shapes:
        return "general"
    by_task = zip(*(weights[name] for name in known), strict=True)
    scores = {
        task: by_cues.get(task, 0) + sum(map(mul, known.values(), column)) * WEIGHT_STEP
        for task, column in zip(TASKS, by_task, strict=True)
    }
    scores["general"] += _MARGIN
    return max(scores, key=scores.__getitem__)


@cache
def _model() -> tuple[Cues, dict[str, bytes]]:
    cues = tomllib.loads((resources.files(__package__) / "cues.toml").read_text("utf-8"))
    return Cues(cues), msgspec.msgpack.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, bytes])
