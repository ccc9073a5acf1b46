"""Lets a client of one API use a provider of another. Pure functions of parsed JSON."""

from nymgate.providers.translation.errors import Untranslatable
from nymgate.providers.translation.exchange import Translation

__all__ = ["Translation", "Untranslatable"]
