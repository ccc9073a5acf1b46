"""Decodes token ids with tiktoken, which downloads a vocabulary when it first needs one."""

import asyncio
import time
from concurrent.futures import Future
from threading import Thread
from typing import Any

_DOWNLOAD_SECONDS = 10
_RETRY_SECONDS = 300


class Tiktoken:
    def __init__(self) -> None:
        self._loading: dict[str, tuple[float, Future[Any]]] = {}

    async def decode(self, model: str, inputs: list[list[int]], *, guess: bool) -> list[str]:
        import tiktoken  # few gateways ever see token ids

        try:
            name = tiktoken.encoding_name_for_model(model.rpartition("/")[2])
        except KeyError:
            if not guess:
                raise LookupError("this model's vocabulary is unknown") from None
            name = "cl100k_base"
        try:
            loaded = asyncio.shield(asyncio.wrap_future(self._load(name)))
            encoding = await asyncio.wait_for(loaded, _DOWNLOAD_SECONDS)
        except TimeoutError:
            encoding = None
        if encoding is None:
            raise LookupError(
                f"the vocabulary {name} is not in TIKTOKEN_CACHE_DIR and did not download"
            )
        try:
            return await asyncio.to_thread(lambda: [encoding.decode(ids) for ids in inputs])
        except (KeyError, OverflowError):
            raise LookupError(f"some are not in the vocabulary {name}") from None

    def _load(self, name: str) -> Future[Any]:
        began, future = self._loading.get(name, (0, None))
        failed = future is not None and future.done() and future.result() is None
        if future is None or (failed and time.monotonic() > began + _RETRY_SECONDS):
            future = Future()
            self._loading[name] = time.monotonic(), future
            # A daemon, since tiktoken sets no timeout and must not hold up the gateway's exit.
            Thread(target=_download, args=(name, future), daemon=True).start()
        return future


def _download(name: str, future: Future[Any]) -> None:
    import tiktoken

    try:
        future.set_result(tiktoken.get_encoding(name))
    except (OSError, ValueError):
        future.set_result(None)
