"""Work that repeats for as long as the gateway runs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import structlog


@contextlib.asynccontextmanager
async def repeating(seconds: float, work: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """Runs `work` every so many seconds. A failure is logged once, until it has passed."""

    async def loop() -> None:
        failing = False
        while True:
            await asyncio.sleep(seconds)
            try:
                await work()
                failing = False
            except Exception as error:
                if not failing:
                    structlog.get_logger().warning(
                        "background work failed", work=work.__qualname__, error=type(error).__name__
                    )
                failing = True

    task = asyncio.create_task(loop())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
