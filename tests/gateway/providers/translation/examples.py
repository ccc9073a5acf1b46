"""Requests that use nearly all that can be translated, in the shapes that coding agents send."""

from tests.support.samples import user

PNG = "data:image/png;base64,aW1n"
PDF = "data:application/pdf;base64,cGRm"
PNG_SOURCE = {"type": "base64", "media_type": "image/png", "data": "aW1n"}
PDF_SOURCE = {"type": "base64", "media_type": "application/pdf", "data": "cGRm"}
SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}},
    "required": ["path"],
    "additionalProperties": False,
}


def text(value, kind="text"):
    return {"type": kind, "text": value}


def function_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


CHAT = {
    "messages": [
        {"role": "developer", "content": "Be brief."},
        user(
            [
                {"type": "image_url", "image_url": {"url": PNG}},
                {"type": "file", "file": {"file_data": PDF, "filename": "a.pdf"}},
            ]
        ),
        {
            "role": "assistant",
            "content": "",
            "audio": None,
            "reasoning_content": "Unsigned.",
            "tool_calls": [function_call("c1", "read", '{"path": "a"}')],
        },
        {"role": "system", "content": "Hurry."},
        {"role": "tool", "tool_call_id": "c1", "content": "A"},
    ],
    "tools": [
        {"type": "function", "function": {"name": "read", "parameters": SCHEMA, "strict": True}},
        {"type": "function", "function": {"name": "now"}},
    ],
    "tool_choice": {"type": "function", "function": {"name": "read"}},
    "parallel_tool_calls": False,
    "response_format": {"type": "json_schema", "json_schema": {"name": "p", "schema": SCHEMA}},
    "stop": "END",
    "temperature": 0,
    "user": "u1",
    "n": 1,
    "presence_penalty": 0.0,
    "logprobs": None,
    "store": True,
}

MESSAGES = {
    "max_tokens": 50,
    "system": [text("x-anthropic-billing-header: v=1;"), text("Be brief."), text("Be kind.")],
    "messages": [
        user([{"type": "document", "source": PDF_SOURCE}, text("Look.")]),
        {"role": "system", "content": "Hurry.", "output_config": {"effort": "low"}},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Anthropic's.", "signature": "c2ln"},
                {"type": "tool_use", "id": "c1", "name": "read", "input": {"path": "a"}},
                {"type": "tool_use", "id": "c2", "name": "read", "input": {}},
            ],
        },
        user(
            [
                {
                    "type": "tool_result",
                    "tool_use_id": "c1",
                    "content": [text("A"), {"type": "image", "source": PNG_SOURCE}],
                },
                {"type": "tool_result", "tool_use_id": "c2", "content": "No.", "is_error": True},
            ]
        ),
    ],
    "tools": [{"name": "read", "input_schema": SCHEMA, "strict": True, "defer_loading": True}],
    "tool_choice": {"type": "any", "disable_parallel_tool_use": True},
    "thinking": {"type": "adaptive", "display": "omitted"},
    "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}},
    "context_management": {"edits": []},
    "stop_sequences": ["END"],
    "stream": True,
}

RESPONSES = {
    "instructions": "Be brief.",
    "input": [
        {"type": "message", "role": "developer", "content": [text("Be kind.", "input_text")]},
        user("Fix it."),
        {"type": "reasoning", "summary": [text("OpenAI's.")], "encrypted_content": "gAAA"},
        {"type": "message", "role": "assistant", "content": [text("On it.", "output_text")]},
        {"type": "custom_tool_call", "call_id": "c1", "name": "patch", "input": "+a\n"},
        {
            "type": "function_call",
            "call_id": "c2",
            "namespace": "fs",
            "name": "read",
            "arguments": "",
        },
        {"type": "custom_tool_call_output", "call_id": "c1", "output": ""},
        {
            "type": "function_call_output",
            "call_id": "c2",
            "output": [{"type": "input_image", "image_url": PNG, "detail": "auto"}],
        },
    ],
    "tools": [
        {
            "type": "custom",
            "name": "patch",
            "format": {"type": "grammar", "syntax": "lark", "definition": "start: LINE+"},
        },
        {
            "type": "namespace",
            "name": "fs",
            "description": "Files.",
            "tools": [{"type": "function", "name": "read", "parameters": SCHEMA}],
        },
        {"type": "web_search", "external_web_access": False},
    ],
    "reasoning": {"effort": "xhigh", "summary": "auto"},
    "temperature": 0.5,
    "text": {"verbosity": "low"},
    "include": ["reasoning.encrypted_content"],
    "client_metadata": {"turn_id": "1"},
    "prompt_cache_key": "k",
    "store": False,
}

EXAMPLES = {"chat": CHAT, "messages": MESSAGES, "responses": RESPONSES}
