"""The parts of a Responses request that can be translated."""

from typing import Any, Literal

from msgspec import Struct

from nymgate.providers.translation.fields import Positive
from nymgate.providers.translation.neutral import Effort, Json

HINTS = {
    *("metadata", "client_metadata", "store", "storage_routing", "service_tier", "stream_options"),
    *("context_management", "truncation", "max_tool_calls", "image", "access_programs"),
    *("prompt_cache_options", "prompt_cache_retention"),
}
DEFAULTS = {"background": False, "top_logprobs": 0, "frequency_penalty": 0, "presence_penalty": 0}


class FunctionTool(Struct, tag="function"):
    name: str
    description: str | None = None
    parameters: Json | None = None
    strict: bool | None = None


class Grammar(Struct):
    syntax: str = ""
    definition: str = ""


class CustomTool(Struct, tag="custom"):
    name: str
    description: str | None = None
    format: Grammar | None = None


class Namespace(Struct, tag="namespace"):
    name: str
    tools: list[FunctionTool | CustomTool]
    description: str | None = None


class ToolSearch(Struct, tag="tool_search"):
    execution: Literal["client", "server"] = "server"
    description: str | None = None
    parameters: Json | None = None


class WebSearch(Struct, tag="web_search"):
    external_web_access: bool | None = None


AnyTool = FunctionTool | CustomTool | Namespace | ToolSearch | WebSearch


class InputText(Struct, tag="input_text"):
    text: str


class OutputText(InputText, tag="output_text"):
    pass


class Refusal(Struct, tag="refusal"):
    refusal: str


class InputImage(Struct, tag="input_image"):
    image_url: str | None = None
    detail: str | None = None


class InputFile(Struct, tag="input_file"):
    file_data: str | None = None
    file_url: str | None = None
    filename: str | None = None


class Delegated(Struct, tag="encrypted_content"):
    """What one Codex agent wrote to another. It is plain text unless OpenAI's model wrote it."""

    encrypted_content: str


Content = str | list[InputText | OutputText | Refusal | Delegated | InputImage | InputFile]


class Message(Struct, tag="message"):
    role: Literal["system", "developer", "user", "assistant"]
    content: Content


class AgentMessage(Struct, tag="agent_message"):
    content: Content


class Thought(Struct):
    text: str


class ReasoningItem(Struct, tag="reasoning"):
    summary: list[Thought] | None = None
    content: list[Thought] | None = None
    encrypted_content: str | None = None


class FunctionCall(Struct, tag="function_call"):
    call_id: str
    name: str
    arguments: str
    namespace: str | None = None


class CustomCall(Struct, tag="custom_tool_call"):
    call_id: str
    name: str
    input: str
    namespace: str | None = None


class ToolSearchCall(Struct, tag="tool_search_call"):
    call_id: str
    arguments: Any


class FunctionOutput(Struct, tag="function_call_output"):
    call_id: str
    output: Content


class CustomOutput(FunctionOutput, tag="custom_tool_call_output"):
    pass


class ToolSearchOutput(Struct, tag="tool_search_output"):
    call_id: str
    tools: list[AnyTool]


class AdditionalTools(Struct, tag="additional_tools"):
    tools: list[AnyTool]


Item = (
    Message
    | AgentMessage
    | ReasoningItem
    | FunctionCall
    | CustomCall
    | ToolSearchCall
    | FunctionOutput
    | CustomOutput
    | ToolSearchOutput
    | AdditionalTools
)


class FunctionChoice(Struct, tag="function"):
    name: str
    namespace: str | None = None


class CustomChoice(FunctionChoice, tag="custom"):
    pass


class AllowedTools(Struct, tag="allowed_tools"):
    mode: Literal["auto", "required"]
    tools: list[FunctionChoice | CustomChoice]


class TextFormat(Struct):
    type: Literal["text", "json_object", "json_schema"]
    name: str = "response"
    description: str | None = None
    schema: Json | None = None
    strict: bool | None = None


class TextOptions(Struct):
    format: TextFormat | None = None


class ReasoningOptions(Struct):
    effort: Effort | None = None
    summary: str | None = None


class Body(Struct):
    model: str
    input: str | list[Item] = ""
    instructions: str = ""
    tools: list[AnyTool] = []
    tool_choice: (
        Literal["auto", "none", "required"] | FunctionChoice | CustomChoice | AllowedTools
    ) = "auto"
    parallel_tool_calls: bool = True
    text: TextOptions | None = None
    reasoning: ReasoningOptions | None = None
    max_output_tokens: Positive | None = None
    temperature: float | None = None
    top_p: float | None = None
    include: list[str] = []
    stream: bool = False
    user: str | None = None
    safety_identifier: str | None = None
    prompt_cache_key: str | None = None
