"""OpenAI Responses, as a client speaks it. It is never a target."""
