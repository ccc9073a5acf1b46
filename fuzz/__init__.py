"""Each target is a module whose `check(choices)` builds an input and asserts what must hold."""

TARGETS = ("events", "restorer", "answers", "walker")
