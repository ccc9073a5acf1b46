"""What a model has said that it cannot take, learnt from its refusals of requests that we made.

A coding agent asks for reasoning and a long answer by default, having its own vendor's models in
mind. Its user cannot act on another model's refusal of those, so the request is fitted instead.
"""

import re
from dataclasses import dataclass, field

from nymgate_middleware.wire.shape import Json

_NO_REASONING = re.compile(
    r"(unsupported|unrecognized|unknown|not support|extra).{0,80}(reasoning.effort|thinking|effort)"
    r"|(reasoning.effort|thinking|effort).{0,80}(not (supported|permitted|enabled)|unsupported)",
    re.IGNORECASE | re.DOTALL,
)
_MAX_OUTPUT = re.compile(
    r"max_(?:completion_)?tokens.*?(?:at most |\d > |less than or equal to `?|\[1, )(\d{3,7})\b",
    re.DOTALL,
)


@dataclass(slots=True)
class ModelLimits:
    reasons: bool = True
    max_output: int | None = None
    # The circumstances in which it has refused the temperature that we pinned.
    no_temperature: set[tuple[bool, bool]] = field(default_factory=set)

    def learn(self, refusal: str) -> None:
        if limit := _MAX_OUTPUT.search(refusal):
            self.max_output = int(limit[1])
        elif _NO_REASONING.search(refusal):
            self.reasons = False

    def fit(self, body: Json) -> Json:
        body = dict(body)
        if not self.reasons:
            body.pop("reasoning_effort", None)
            body.pop("thinking", None)
            if config := {k: v for k, v in body.pop("output_config", {}).items() if k != "effort"}:
                body["output_config"] = config
        for name in {"max_tokens", "max_completion_tokens"} & body.keys():
            body[name] = min(body[name], self.max_output or body[name])
        return body
