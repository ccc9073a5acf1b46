"""The parts of a Messages request that can be translated."""

from typing import Literal

from msgspec import Struct

from nymgate.providers.translation.fields import Positive
from nymgate.providers.translation.neutral import Effort, Json

HINTS = {"cache_control", "context_management", "diagnostics", "service_tier", "speed"}
DEFAULTS = {"inference_geo": "global", "mcp_servers": []}


class TextBlock(Struct, tag="text"):
    text: str


class Base64Source(Struct, tag="base64"):
    media_type: str
    data: str


class UrlSource(Struct, tag="url"):
    url: str


class TextSource(Struct, tag="text"):
    data: str


class ImageBlock(Struct, tag="image"):
    source: Base64Source | UrlSource


class ContentSource(Struct, tag="content"):
    content: str | list[TextBlock | ImageBlock]


class Citations(Struct):
    enabled: bool = False


class DocumentBlock(Struct, tag="document"):
    source: Base64Source | UrlSource | TextSource | ContentSource
    title: str | None = None
    context: str | None = None
    citations: Citations | None = None


class SearchResultBlock(Struct, tag="search_result"):
    source: str
    title: str
    content: list[TextBlock]
    citations: Citations | None = None


class ToolReferenceBlock(Struct, tag="tool_reference"):
    tool_name: str


Content = TextBlock | ImageBlock | DocumentBlock | SearchResultBlock | ToolReferenceBlock


class ThinkingBlock(Struct, tag="thinking"):
    thinking: str = ""
    signature: str | None = None


class RedactedThinkingBlock(Struct, tag="redacted_thinking"):
    pass


class ToolUseBlock(Struct, tag="tool_use"):
    id: str
    name: str
    input: Json


class ToolResultBlock(Struct, tag="tool_result"):
    tool_use_id: str
    content: str | list[Content] | None = None
    is_error: bool | None = None
    status: Literal["completed", "failed"] | None = None


Block = Content | ThinkingBlock | RedactedThinkingBlock | ToolUseBlock | ToolResultBlock


class SchemaFormat(Struct, tag="json_schema"):
    schema: Json


class OutputConfig(Struct):
    effort: Effort | None = None
    format: SchemaFormat | None = None


class Message(Struct):
    role: Literal["system", "user", "assistant"]
    content: str | list[Block] = ""
    clear_at: Literal["next_user_message", "never"] | None = None
    output_config: OutputConfig | None = None


class ClientTool(Struct):
    name: str
    input_schema: Json
    type: Literal["custom"] | None = None
    description: str | None = None
    strict: bool | None = None
    input_examples: list[Json] | None = None


class ToolChoice(Struct):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str = ""
    disable_parallel_tool_use: bool | None = None


class Thinking(Struct):
    budget_tokens: int | None = None


class Metadata(Struct):
    user_id: str | None = None


class Body(Struct):
    model: str
    messages: list[Message]
    max_tokens: Positive | None = None
    system: str | list[TextBlock] = ""
    tools: list[ClientTool] = []
    tool_choice: ToolChoice | None = None
    thinking: Thinking | None = None
    output_config: OutputConfig | None = None
    output_format: SchemaFormat | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop_sequences: list[str] = []
    stream: bool = False
    metadata: Metadata | None = None
