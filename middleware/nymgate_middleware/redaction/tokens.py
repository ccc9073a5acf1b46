"""Input sent as token ids, which spell out the text as surely as its letters."""

from typing import Any, Protocol

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json


class Vocabularies(Protocol):
    async def decode(self, model: str, inputs: list[list[int]], *, guess: bool) -> list[str]:
        """Raises LookupError, saying why, if the ids cannot be read."""


async def decode_tokens(body: Json, api: Api, vocabularies: Vocabularies | None) -> bool:
    """Turn token ids in the input into text. Returns whether there were any."""
    given: Any = body.get(api.conversation)
    if type(given) is not list or all(type(item) is str for item in given):
        return False
    single = all(type(item) is int for item in given)
    if not single and not all(type(item) is list for item in given):
        raise GatewayError(
            "invalid_request",
            f"`{api.conversation}` mixes kinds. Send strings, token ids or lists of token ids.",
            param=api.conversation,
        )
    try:
        if vocabularies is None:
            raise LookupError("no vocabulary is installed")
        # LangChain, which is what sends ids to embed, uses OpenAI's vocabulary for any model.
        texts = await vocabularies.decode(
            body.get("model", ""), [given] if single else given, guess=api.embeds
        )
    except LookupError as error:
        raise GatewayError(
            "unredactable_content",
            f"The input is token ids, which cannot be checked for personal data: {error}. Send "
            "text instead. In LangChain, set `check_embedding_ctx_length=False`.",
            param=api.conversation,
        ) from None
    body[api.conversation] = texts[0] if single else texts
    return True
