"""Names the task in a user's turn."""

from nymgate_middleware.wire.turns import last_user_text

__all__ = ["TASKS", "classify", "last_user_text"]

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
_CUES = {
    "summar": "summarization",
    "prove": "complex_reasoning",
    "review": "code_review",
    "function": "code_generation",
}


def classify(text: str) -> str:
    head = text[:400].lower()
    return next((task for cue, task in _CUES.items() if cue in head), "general")
