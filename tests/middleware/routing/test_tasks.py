import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_middleware.routing.tasks import TASKS, classify, last_user_text
from nymgate_middleware.wire.routes import APIS
from nymgate_middleware.wire.turns import Turn, note, with_turns
from training.auto import labelled

DOCUMENT = "The harbour was quiet that winter, and few ships came in from the north.\n" * 50_000


def test_accuracy_on_turns_that_nothing_was_fitted_to():
    turns = list(labelled("held_out"))
    assert not {turn for _, turn in turns} & {turn for _, turn in labelled("turns")}
    assert sum(classify(turn) == task for task, turn in turns) / len(turns) > 0.8


@pytest.mark.parametrize(
    "text",
    [f"Summarise this:\n{DOCUMENT}", f"{DOCUMENT}\nPlease summarise the above.", "SUMMARISE THIS"],
    ids=["before", "after", "capitals"],
)
def test_the_request_is_found_at_either_end(text):
    assert classify(text) == "summarization"


def test_pasted_material_does_not_decide():
    pasted = "Prove the theorem.\nValidate the input.\nWrite a Python function."
    assert classify(f"Summarise these notes:\n{pasted}") == "summarization"


@pytest.mark.parametrize("text", ["", " \n", "???", "Объясни, как работает двигатель"])
def test_a_turn_with_no_known_word_is_general(text):
    assert classify(text) == "general"


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from('ab 1:?"`\n\r^*é总') | st.characters(), max_size=1000))
def test_any_text_has_a_task(text):
    assert classify(text) in TASKS


def test_a_corrective_turn_keeps_the_task():
    body = {"input": "Extract the dates from this letter."}
    retry = with_turns(body, APIS["responses"], Turn("assistant", "{}"), note("Validate it again."))
    assert classify(last_user_text(retry, APIS["responses"])) == "intent_extraction"
