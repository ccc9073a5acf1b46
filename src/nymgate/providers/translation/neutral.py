"""The form that every codec reads into and writes from."""

from typing import Any, Literal

from msgspec import Struct

Json = dict[str, Any]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
ToolMode = Literal["auto", "none", "required"]
Stop = Literal["end", "tools", "length", "refusal"]


class Text(Struct):
    text: str = ""


class Media(Struct):
    kind: Literal["image", "document"]
    url: str  # a data URL when the content is inline
    field: str  # where the client put it, for a refusal to name
    filename: str | None = None
    detail: str | None = None

    @classmethod
    def document(cls, data: str, field: str, filename: str | None) -> "Media":
        """OpenAI's `file_data` is a data URL or bare base64."""
        url = data if data.startswith("data:") else f"data:application/pdf;base64,{data}"
        return cls("document", url, field, filename)


class Reasoning(Struct):
    text: str = ""
    # A provider's signature behind a prefix that says whose it is. Client codecs never look inside.
    seal: str = ""


class ToolCall(Struct):
    id: str
    name: str  # as the provider knows it
    arguments: str = ""  # JSON


class ToolResult(Struct):
    call_id: str
    parts: list[Text | Media]
    failed: bool = False


Output = Text | Reasoning | ToolCall
Part = Output | Media | ToolResult


class Turn(Struct):
    role: Literal["system", "user", "assistant"]
    parts: list[Part]


class Tool(Struct):
    """A function for the provider, with what it takes to hand a call back to the client."""

    name: str
    description: str | None
    schema: Json | None
    strict: bool = False
    namespace: str | None = None
    kind: Literal["function", "custom", "tool_search"] = "function"


class Format(Struct):
    """Asks for JSON: any object, when there is no schema."""

    schema: Json | None = None
    name: str = "response"
    description: str | None = None
    strict: bool = False


class Request(Struct, kw_only=True):
    model: str
    turns: list[Turn]
    turns_field: str = "messages"
    tools: dict[str, Tool] = {}  # by the name that the provider sees
    tool_choice: ToolMode = "auto"
    forced_tool: str | None = None
    parallel_calls: bool = True
    format: Format | None = None
    effort: Effort | None = None
    show_reasoning: bool = False
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: list[str] = []
    stream: bool = False
    user: str | None = None
    cache_key: str | None = None
    wants_cache: bool = False

    def called(self, call: ToolCall) -> Tool:
        """A model may call a tool that nobody offered; the client tells it so."""
        return self.tools.get(call.name) or Tool(call.name, None, None)


class Usage(Struct):
    """Cached and written tokens are part of `input`; reasoning is part of `output`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0
    reasoning: int = 0


class Answer(Struct):
    model: str
    parts: list[Output] = []
    stop: Stop = "end"
    usage: Usage | None = None


def present(**fields: Any) -> Json:
    """A JSON object of the fields that are not `None`."""
    return {name: value for name, value in fields.items() if value is not None}
