"""What the node and the plugin share as long-running programs: a log, and an orderly end on a signal."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Coroutine

from podpath.render.text import printable


class _OneLine(logging.Formatter):
    """Messages quote pods and plugins, whose text must not forge a line or steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def run_service(main: Coroutine[None, None, None]) -> int:
    """Runs `main` until SIGTERM or SIGINT. Jobs go on, and the next start adopts them."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("podpath").setLevel(logging.INFO)

    async def until_signalled() -> None:
        task = asyncio.ensure_future(main)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await task

    asyncio.run(until_signalled())
    return 0


async def next_turn(news: asyncio.Event, seconds: float | None) -> None:
    """Waits for news, or for the time to pass."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await news.wait()
    news.clear()
