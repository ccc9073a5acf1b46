"""The error that stops the gateway from starting."""

import difflib
from collections.abc import Iterable


class ConfigError(Exception):
    """Names the setting or variable to fix."""

    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(f"{setting}: {problem}")
        self.setting = setting
        self.problem = problem


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from {', '.join(choices)}."
