from types import SimpleNamespace

import pytest

from nymgate_middleware.call import Call
from nymgate_middleware.identity import Identity
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.breakers import Breakers
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.failure import UpstreamError
from nymgate_middleware.routing.settings import FailoverSettings

MODEL = Candidate("main", "model", "openai")
ERROR = UpstreamError("server_error", "Down.")


def call(tenant="a"):
    return Call("id", {}, identity=Identity("key", "key", "data", tenant))


class Bench:
    """Breakers with the default settings, on a clock that a test moves."""

    def __init__(self):
        self.now, self.events = 0, []
        log = SimpleNamespace(emit=lambda tenant, kind, data: self.events.append((tenant, kind)))
        self.breakers = Breakers(FailoverSettings(), log, Metrics(), lambda: self.now)

    def fail(self, tenants, gap=0):
        for tenant in tenants:
            self.now += gap
            self.breakers.failed(call(tenant), MODEL, ERROR, repeated=False)

    def admits(self, tenant="a"):
        return self.breakers.admit(call(tenant), MODEL)


@pytest.fixture
def bench():
    return Bench()


def test_failures_must_fall_within_the_window(bench):
    bench.fail("a" * 20, gap=8)
    assert bench.admits()

    bench.fail("a")
    assert not bench.admits()


def test_a_success_starts_the_count_again(bench):
    bench.fail("aaaa")
    bench.breakers.succeeded(call(), MODEL)
    bench.fail("aaaa")

    assert bench.admits()


def test_it_takes_two_tenants_to_shut_out_a_third(bench):
    bench.fail("a" * 50)
    assert bench.admits("c")

    bench.fail("b")
    assert not bench.admits("c")
    assert bench.events == [("a", "breaker.opened"), (None, "breaker.opened")]


def test_one_probe_at_a_time_after_the_cooldown(bench):
    bench.fail("ababa")
    bench.now = 59
    assert not bench.admits()

    bench.now, probe = 60, call()
    assert bench.breakers.admit(probe, MODEL)
    assert not bench.admits("b")

    bench.breakers.failed(probe, MODEL, ERROR, repeated=False)
    bench.breakers.release(probe, MODEL)
    bench.now = 119
    assert not bench.admits()
    assert bench.events == [(None, "breaker.opened")]


def test_a_late_success_does_not_close_it(bench):
    bench.fail("aaaaa")
    bench.breakers.succeeded(call(), MODEL)

    assert not bench.admits()


def test_others_need_not_wait_for_a_probe_that_is_streaming(bench):
    bench.fail("aaaaa")
    bench.now, probe = 60, call()
    bench.breakers.admit(probe, MODEL)
    probe.answering = True

    assert bench.admits()
