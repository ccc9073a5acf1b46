import numpy as np
import pytest

from nymgate_sidecar.model import FOLDER, LABELS
from nymgate_sidecar.model.encoder import Encoder
from nymgate_sidecar.model.findings import spans_of
from nymgate_sidecar.model.lexicon import shipped_lexicon
from tests.sidecar.marked import mark, plain


@pytest.mark.parametrize(
    ("marked", "chances"),
    [
        ("ask ⟦ilse⟧ ⟦short⟧", [0, 0.9, 0.04]),
        ("⟦short⟧ ⟦ilse⟧ asked", [0.04, 0.9, 0]),
        ("⟦ilse⟧, short", [0.9, 0, 0.04]),
        ("short of ⟦ilse⟧", [0.04, 0, 0.9]),
        ("⟦ilse⟧ can't", [0.9, 0.04, 0, 0]),
    ],
)
def test_an_everyday_word_needs_less_evidence_beside_a_name(marked, chances):
    text = plain(marked)
    probabilities = np.zeros((len(chances), len(LABELS)), np.float32)
    probabilities[:, LABELS.index("PERSON")] = chances
    encoded = Encoder(FOLDER, shipped_lexicon()).encode(text)

    assert mark(text, list(spans_of(text, encoded, probabilities, slice(1, 3)))) == marked
