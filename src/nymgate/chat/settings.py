"""The `[chat]` table."""

from nymgate.config.section import Count, Seconds, Section


class ChatSettings(Section):
    instructions: str | None = None
    # Rounds of tool calls for one message, after which the model has to answer.
    tool_rounds: Count = 8
    tool_timeout: Seconds = 30
