"""The most that a call can cost, as far as its request shows."""

import re
from operator import attrgetter

from nymgate_middleware.budget.caps import Amounts
from nymgate_middleware.budget.tariff import tariff_of
from nymgate_middleware.meter.estimate import BYTES_PER_TOKEN
from nymgate_middleware.meter.output import choices, is_billed, output_limit
from nymgate_middleware.meter.row import MAX_NANODOLLARS, MAX_TOKENS
from nymgate_middleware.meter.tab import Tab

# The longest answer that any model writes, for those whose own limit is not known.
_LONGEST_OUTPUT = 131_072
# Allowed for what the provider adds to a prompt unseen: stored items, files, search results.
_UNSEEN_TOKENS = 32_768
_BRINGS_MORE = re.compile(
    rb'"(?:previous_(?:response|message)_id"\s*:\s*"|conversation"\s*:\s*["{]|item_reference"'
    rb'|file_(?:id|url|search)"|image_url"|web_(?:search|fetch)|mcp(?:_servers)?"|code_(?:int|exe))'
)

_price = attrgetter("price")

# The size of a request in bytes, and the prompt tokens that the provider reported for it.
Sample = tuple[int, int]


class Demand:
    __slots__ = ("_choices", "_sample", "_tab", "_tariff", "is_plain", "limit", "prompt", "size")

    def __init__(self, tab: Tab, sample: Sample | None) -> None:
        """`sample` is this key's last call to the same model."""
        call = tab.call
        self._tab = tab
        self._sample = sample
        self._tariff = tariff_of(*map(_price, call.candidates))
        self._choices = choices(call)
        self.size = self.prompt = 0
        self.limit: int | None = 0
        # Whether the request holds all of the prompt.
        self.is_plain = True
        if call.cache_hit or not is_billed(call):
            return
        payload = call.payload()
        # No tokeniser makes more tokens than bytes, but a provider may add a preamble.
        self.size = self.prompt = len(payload)
        if sample:
            self.prompt += max(0, sample[1] - sample[0])
        if _BRINGS_MORE.search(payload):
            self.is_plain = False
            self.prompt += _UNSEEN_TOKENS if tab.context is None else tab.context
        self.limit = output_limit(call)

    def likely_prompt(self) -> int:
        """Exact for a repeat of the last call, and close for one that extends it."""
        if not self.size:
            return 0
        size, tokens = self._sample or (0, 0)
        if size / 2 <= self.size <= size * 2:
            added = max(0, self.size - size) // BYTES_PER_TOKEN
            return min(tokens, tokens * self.size // size) + added + (self._tab.context or 0)
        return self._tab.estimated_prompt()

    def longest_output(self) -> int:
        """How long the answer can get with no limit in the request."""
        longest = 0
        for candidate in self._tab.call.candidates:
            guess = min(candidate.context_window or _LONGEST_OUTPUT, _LONGEST_OUTPUT)
            longest = max(longest, candidate.max_output or guess)
        return longest

    def largest_limit(self, fallback: int) -> int:
        """The highest limit that every candidate can be relied on to accept."""
        candidates = self._tab.call.candidates
        limits = [c.max_output or fallback for c in candidates]
        prompt = self.size // BYTES_PER_TOKEN
        room = [(c.context_window - prompt) // 2 for c in candidates if c.context_window]
        return min(limits + [tokens for tokens in room if tokens > 0])

    def amounts(self, prompt: int, output: int, *, dearest: bool = True) -> Amounts:
        """At the dearest candidate. With `dearest`, all of the prompt is written to its cache."""
        usual, long, long_above = self._tariff
        plain, written, writing = long if prompt > long_above else usual
        output *= self._choices
        cost = -(-(prompt * (written if dearest else plain) + output * writing) // 1000)
        if output > MAX_TOKENS or cost > MAX_NANODOLLARS:
            return 1, prompt + min(output, MAX_TOKENS), min(cost, MAX_NANODOLLARS)
        return 1, prompt + output, cost
