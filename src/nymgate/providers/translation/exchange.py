from typing import Any

from nymgate.providers.translation.chat import read_answer as chat_answers
from nymgate.providers.translation.chat import read_request as chat_client
from nymgate.providers.translation.chat import write_request as chat_provider
from nymgate.providers.translation.chat.write_answer import ChatWriter
from nymgate.providers.translation.messages import read_answer as messages_answers
from nymgate.providers.translation.messages import read_request as messages_client
from nymgate.providers.translation.messages import write_request as messages_provider
from nymgate.providers.translation.messages.write_answer import MessagesWriter
from nymgate.providers.translation.neutral import Json
from nymgate.providers.translation.relay import Reader, Relay, Writer
from nymgate.providers.translation.responses import read_request as responses_client
from nymgate.providers.translation.responses.write_answer import ResponsesWriter


class Translation:
    """One request and its answer, which is read either whole or event by event.

    `request` shares schemas with `body`: copy before changing anything below its top level.
    A malformed answer raises `ValueError`.
    """

    def __init__(
        self, client_api: str, provider_api: str, body: dict[str, Any], *, default_max_tokens: int
    ) -> None:
        self._writer: Writer
        match client_api:
            case "chat":
                request = chat_client.read_request(body)
                self._writer = ChatWriter(request)
            case "messages":
                request = messages_client.read_request(body)
                self._writer = MessagesWriter(request)
            case "responses":
                request = responses_client.read_request(body)
                self._writer = ResponsesWriter(request, body)
            case _:
                raise ValueError(f"No translation reads {client_api!r} requests.")

        self._relay = Relay(request, self._writer)
        self._reader: Reader
        match provider_api:
            case "chat":
                self.request = chat_provider.write_request(request)
                self._reader = chat_answers.ChatReader(self._relay)
            case "messages":
                self.request, prompt = messages_provider.write_request(request, default_max_tokens)
                self._reader = messages_answers.MessagesReader(self._relay, prompt)
            case _:
                raise ValueError(f"No translation writes {provider_api!r} requests.")

    def answer(self, body: Json) -> Json:
        """The client's answer, given the provider's whole one."""
        self._reader.whole(body)
        return self._writer.whole(self._relay.answer)

    def events(self, data: Json | None) -> list[Json | None]:
        """The client's events, given one of the provider's. `None` is chat's `[DONE]`."""
        if not self._relay.finished:
            self._reader.event(data)
        return self._relay.drain()
