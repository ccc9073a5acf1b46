"""What kind of work a request asks for, which `model = "auto"` routes by."""

from nymgate_middleware.routing.tasks.classifier import TASKS, classify, last_user_text

__all__ = ["TASKS", "classify", "last_user_text"]
