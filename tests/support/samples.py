"""Invented values that the detector must find, and small request bodies that carry them."""

import base64

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"

NAME = "Ilse Varga"
EMAIL = "ilse.varga@corp.example"
OTHER_NAME = "Tomasz Okafor"
OTHER_EMAIL = "tomasz.okafor@corp.example"
# In two parts, so that secret scanners do not take it for a leak.
TOKEN = "ghp" + "_R7mK2xQ9vLp4Zt8WcN3yHb6JdF1sGa5UeT0i"
LETTER = f"My name is {NAME} and you can write to me at {EMAIL}."

PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(200))).decode()
PICTURES = {
    CHAT: {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}},
    RESPONSES: {"type": "input_image", "image_url": f"data:image/png;base64,{PICTURE}"},
    MESSAGES: {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": PICTURE},
    },
}

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "email": {"type": "string"}},
    "required": ["name", "email"],
    "additionalProperties": False,
}
NAMED_SCHEMA = {"name": "contact", "schema": SCHEMA, "strict": True}
JSON_FORMATS = {
    CHAT: {"response_format": {"type": "json_schema", "json_schema": NAMED_SCHEMA}},
    RESPONSES: {"text": {"format": {"type": "json_schema", **NAMED_SCHEMA}}},
    MESSAGES: {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
}


def user(content):
    return {"role": "user", "content": content}


def body_for(path, text, **fields):
    """The smallest request that carries a text to that route."""
    if path.startswith("/v1/messages"):
        limit = {} if path.endswith("count_tokens") else {"max_tokens": 64}
        return {"model": "anthropic/test-model", "messages": [user(text)], **limit, **fields}
    carried = {
        "/v1/chat/completions": {"messages": [user(text)]},
        "/v1/completions": {"prompt": text},
    }
    return {"model": "openai/test-model", **carried.get(path, {"input": text}), **fields}


TEXT_ROUTES = (
    "/v1/chat/completions",
    "/v1/completions",
    "/v1/embeddings",
    "/v1/moderations",
    "/v1/responses",
    "/v1/responses/compact",
    "/v1/responses/input_tokens",
    "/v1/messages",
    "/v1/messages/count_tokens",
)


def refusal(response):
    """The status and code of an error, in either API's envelope."""
    return response.status_code, response.json().get("error", {}).get("code")
