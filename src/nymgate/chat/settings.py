"""The `[chat]` table."""

from nymgate.config.section import Count, Seconds, Section


class ChatSettings(Section):
    instructions: str | None = None
    # Of the history that goes with a message. The oldest exchanges are left out first.
    history_tokens: Count = 32_000
    # Rounds of tool calls for one message, after which the model has to answer.
    tool_rounds: Count = 8
    tool_timeout: Seconds = 30
