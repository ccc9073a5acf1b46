import asyncio
import contextlib
from unittest.mock import AsyncMock

import pytest
from structlog.testing import capture_logs

from nymgate.channels.host import Channels, Hosted
from nymgate.config.settings import Settings
from nymgate.plugins import Channel, ChannelSettings, Incoming
from nymgate.storage.records import StoredRecords
from nymgate.storage.store import Store
from nymgate_middleware.drain import OpenRequests
from nymgate_middleware.identity import Identity
from tests.support.samples import EMAIL


class Careless(Channel):
    default_url = "http://chat.internal"

    def read(self, headers, body):
        return Incoming("1", "7", "session", "Hi")

    async def deliver(self, incoming, text):
        raise ValueError(f"cannot post {text}")


@pytest.fixture
def channels(tmp_path, monkeypatch):
    monkeypatch.setenv("ANY", "any")
    settings = ChannelSettings(kind="own", key="", senders=[7], secret="env:ANY", token="env:ANY")
    identity = Identity("key", "bots", "data", "tenant")
    chat = AsyncMock(reply=AsyncMock(return_value=EMAIL))
    keys = AsyncMock(identify=AsyncMock(return_value=identity))
    with contextlib.closing(Store(Settings(data_dir=str(tmp_path)))) as store:
        channels = Channels(chat, keys, store, StoredRecords(store.database, days=1))
        channels.hosted["own"] = Hosted("own", Careless("own", settings), b"ng-1", identity, False)
        yield channels


def test_a_plugins_failure_to_deliver_is_logged_without_its_words(channels):
    async def answer_one():
        await channels.receive("own", {}, b"", OpenRequests())
        await asyncio.gather(*channels.unanswered)

    with capture_logs() as logs:
        asyncio.run(answer_one())

    assert [line["problem"] for line in logs] == ["ValueError"]
