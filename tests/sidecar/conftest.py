import pytest

from nymgate_sidecar.detector import Detector
from tests.sidecar.marked import STANDARD_RULES, mark, plain


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture
def check(detector):
    """Assert that exactly the marked values are found, and under this category."""

    def check(marked, category=None, categories=STANDARD_RULES):
        text = plain(marked)
        [spans] = detector.detect([text], categories)
        assert mark(text, spans) == marked
        if category:
            assert {span.category for span in spans} == {category}

    return check
