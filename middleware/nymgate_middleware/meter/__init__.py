"""One usage row for each call that reaches a provider or the cache."""
