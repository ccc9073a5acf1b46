"""Events, and their delivery to webhooks from a durable outbox."""
