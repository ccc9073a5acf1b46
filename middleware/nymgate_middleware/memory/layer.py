"""For calls that name a session: recalls what bears on the question, and remembers the exchange."""

from collections.abc import Sequence
from typing import Protocol

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.memory.context import PREFACE, Recollection, notes_for
from nymgate_middleware.memory.owner import Owner, checked_name
from nymgate_middleware.memory.placement import with_notes
from nymgate_middleware.reply import Reply
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.turns import Ending, Turn, converses, last_user_text, transcript

SESSION_HEADER = b"x-nymgate-session"
_OUTCOME_HEADER = b"x-nymgate-memory"


class Memories(Protocol):
    async def recall(self, call: Call, owner: Owner, session: str, question: str) -> Recollection:
        """Raises `service_unavailable` when a store does not answer."""

    def remember(self, call: Call, owner: Owner, session: str, turns: Sequence[Turn]) -> None:
        """Returns at once, and writes behind the caller's back."""


class Memory:
    def __init__(self, app: ASGIApp, memories: Memories, max_tokens: int, max_results: int) -> None:
        self.app = app
        self.memories = memories
        self.max_tokens = max_tokens
        self.max_results = max_results

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if SESSION_HEADER not in call.headers or not converses(call.route):
            await self.app(scope, receive, send)
            return

        assert call.route is not None
        api, owner, session = call.route.api, _owner(call), _session(call)
        # Read now, since redaction masks the body in place.
        question = last_user_text(call.body, api)
        if question:
            await self._recall(call, api, owner, session, question)

        status, chunks = 0, []

        async def keep(message: Message) -> None:
            nonlocal status
            await send(message)
            if message["type"] == "http.response.start":
                status = message["status"]
                return
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                answer = Reply(call, status, b"".join(chunks))
                if turns := _exchange(question, answer, api):
                    self.memories.remember(call, owner, session, turns)

        await self.app(scope, receive, keep)

    async def _recall(
        self, call: Call, api: Api, owner: Owner, session: str, question: str
    ) -> None:
        try:
            recollection = await self.memories.recall(call, owner, session, question)
        except GatewayError as error:
            structlog.get_logger().warning("memory: recall failed", id=call.id, reason=error.code)
            call.response_headers[_OUTCOME_HEADER] = b"unavailable"
            return

        held = [question, *(text for _, text in transcript(call.body, api))]
        if call.body.get("previous_response_id") or call.body.get("conversation"):
            # The provider holds this conversation.
            held += [turn.excerpt.text for turn in recollection.recent]
        notes = notes_for(recollection, held, self.max_tokens, self.max_results)
        search = b"hybrid" if recollection.by_vectors else b"words"
        call.response_headers[_OUTCOME_HEADER] = b"recalled=%d,search=%s" % (len(notes), search)
        if notes:
            texts = [PREFACE, *(note.text for note in notes)]
            call.body, call.raw = with_notes(call.body, api, texts), None
            call.size += sum(len(text.encode()) for text in texts)
            call.carried = {note.text: note.carried for note in notes}


def _owner(call: Call) -> Owner:
    assert call.identity is not None
    if not call.user:
        raise GatewayError(
            "invalid_request",
            "Memory belongs to an end user. With X-Nymgate-Session, name one in X-Nymgate-User or "
            "the body's `user`.",
            param="X-Nymgate-User",
        )
    return Owner(call.tenant, call.identity.key_name, checked_name(call.user, "X-Nymgate-User"))


def _session(call: Call) -> str:
    return checked_name(call.headers[SESSION_HEADER].decode(errors="replace"), "X-Nymgate-Session")


def _exchange(question: str, answer: Reply, api: Api) -> list[Turn]:
    if not (choices := answer.choices()):
        return []
    turns = [Turn("user", question), Turn("assistant", choices[0].text)]
    if choices[0].ending is Ending.TOOL_CALL:
        # The call that brings the tool's result repeats the question, unless the provider keeps it.
        turns = turns[:1] if api.name == "responses" else []
    return [turn for turn in turns if turn.text.strip()]
