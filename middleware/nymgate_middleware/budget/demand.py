"""The most that a call can cost, as far as its request shows."""

import re
from operator import attrgetter

from nymgate_middleware.budget.caps import Amounts
from nymgate_middleware.budget.prompt import Parts, Sample, heaviest, most_tokens, parts_of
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
    rb'"(?:previous_message_id"\s*:\s*"|conversation"\s*:\s*["{]|item_reference"|media_type"'
    rb'|file_(?:id|url|data|search)"|image_url"|input_audio"|web_(?:search|fetch)'
    rb'|mcp(?:_servers)?"|code_(?:int|exe))'
)

_price = attrgetter("price")


class Demand:
    def __init__(self, tab: Tab, last: Sample | None) -> None:
        """`last` is this key's last call to the same model."""
        call = tab.call
        self._tab = tab
        self._last = last
        self._tariff = tariff_of(*map(_price, call.candidates))
        self._choices = choices(call)
        self._parts: Parts | None = None
        self._size = self._unseen = self.prompt = 0
        self.limit: int | None = 0
        if call.cache_hit or not is_billed(call):
            return
        payload = call.payload()
        self._size = len(payload)
        if call.body.get("previous_response_id"):
            self._unseen = _UNSEEN_TOKENS if tab.context is None else tab.context
        if _BRINGS_MORE.search(payload):
            self._unseen += _UNSEEN_TOKENS
        # No tokeniser makes more tokens than bytes, but a provider may add a preamble.
        preamble = max(0, last[1] - last[0]) if last else 0
        self.prompt = self._size + preamble + self._unseen
        self.limit = output_limit(call)

    def close_prompt(self) -> int:
        """A closer bound than `prompt`, which takes longer to find."""
        if not self._size:
            return 0
        call = self._tab.call
        if self._parts is None:
            self._parts = parts_of(call.body)
        one_model = len({candidate.model for candidate in call.candidates}) == 1
        tokens = most_tokens(self._parts, self._last, same_tokeniser=one_model)
        return min(self.prompt, tokens + self._unseen)

    def likely_prompt(self) -> int:
        return self._size // BYTES_PER_TOKEN + (self._tab.context or 0)

    def sample(self, tokens: int) -> Sample | None:
        """What the next call can learn from this one's count, if the request held all of it."""
        return None if self._unseen else (self._size, tokens, self._parts and heaviest(self._parts))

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
        prompt = self.likely_prompt()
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
