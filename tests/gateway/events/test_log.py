"""One transition is one event, however many processes notice it."""

import asyncio
import contextlib

import pytest

from nymgate.events.log import EventLog
from nymgate.storage.pages import Cursor
from nymgate.storage.store import Store
from tests.support.backends import each_database

pytestmark = each_database


@pytest.fixture
def play(backend):
    """Each step is a list of (process, tenant, type, data), written at the same time."""

    async def played(database, steps, tenant):
        logs = [EventLog(database) for _ in range(3)]
        for step in steps:
            for process, *event in step:
                logs[process].emit(*event)
            await asyncio.gather(*(log.backlog.write() for log in logs))
        return [event.type for event in (await logs[0].list(tenant, Cursor())).data]

    with contextlib.closing(Store(backend.settings())) as store:
        yield lambda *steps, tenant="a": asyncio.run(played(store.database, steps, tenant))


def test_all_notice_each_transition(play):
    kinds = ["breaker.opened", "breaker.closed", "breaker.opened"]
    steps = [[(p, None, kind, {"provider": "x", "reason": p}) for p in range(3)] for kind in kinds]

    assert play(*steps) == kinds


def test_each_transition_is_noticed_by_another(play):
    kinds = ["debug_capture.enabled", "debug_capture.disabled", "debug_capture.enabled"]

    assert play(*[[(p, "a", kind, {})] for p, kind in enumerate(kinds)]) == kinds


def test_a_transition_without_a_reverse_can_happen_twice(play):
    step = [(process, None, "redaction.unavailable", {}) for process in range(3)]

    assert play(step, step) == ["redaction.unavailable"] * 2


def test_different_subjects_and_tenants_stay_apart(play):
    step = [
        (0, "a", "alias.degraded", {"alias": "fast"}),
        (1, "a", "alias.degraded", {"alias": "best"}),
        (2, "b", "alias.degraded", {"alias": "fast"}),
    ]

    assert play(step) == ["alias.degraded"] * 2
    assert play(tenant="b") == ["alias.degraded"]
