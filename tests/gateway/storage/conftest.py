import contextlib

import pytest

from nymgate.storage.store import Store


@pytest.fixture
def store(backend):
    with contextlib.closing(Store(backend.settings())) as store:
        yield store
