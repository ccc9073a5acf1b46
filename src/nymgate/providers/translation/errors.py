class Untranslatable(Exception):
    """The request holds something that the provider's API cannot express."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"`{field}` cannot be translated to this model's API: {reason}.")
        self.field = field
