"""Which categories are masked and how, with the operator's own terms and patterns."""

import copy
import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, get_args

import msgspec
import re2

from nymgate_middleware.redaction.encoded import encoded_files
from nymgate_middleware.redaction.finding import Finding, merged
from nymgate_middleware.redaction.folding import PLAIN
from nymgate_middleware.redaction.settings import Action, InstanceRedaction, TenantRedaction
from nymgate_middleware.redaction.terms import Terms

_STANDARD = frozenset(
    {"PERSON", "EMAIL", "PHONE", "ADDRESS", "CARD", "IBAN", "GOVID", "IP", "SECRET"}
)
PROFILES = {
    "off": frozenset[str](),
    "standard": _STANDARD,
    "strict": _STANDARD | {"ORGANIZATION", "LOCATION", "BIRTHDATE", "AMOUNT"},
}
# A file in base64 inside a text cannot be read there, so the whole of it becomes one pseudonym.
FILE = "FILE"
USER = "USER"

_ACTIONS: tuple[Action, ...] = get_args(Action)


class PolicyError(ValueError):
    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(f"{setting}: {problem}")
        self.setting = setting
        self.problem = problem


class Policy:
    def __init__(self, settings: InstanceRedaction) -> None:
        self.allow_media = settings.allow_media
        # What the detector is asked for.
        self.categories = frozenset[str]()
        self.fingerprint = b""
        self._known = PROFILES["strict"] | {FILE, USER, *settings.extra_categories}
        self._strictness: dict[str, int] = {}
        self._allowed = Terms(settings.allow) if settings.allow else None
        self._denied: list[tuple[str, Terms]] = []
        self._patterns: list[tuple[str, Any]] = []
        self._add(settings)
        if self.categories and settings.categories is None:
            self.categories |= set(settings.extra_categories)

    @property
    def active(self) -> bool:
        return bool(self.categories or self._denied or self._patterns)

    def for_tenant(self, settings: TenantRedaction) -> "Policy":
        """This policy plus a tenant's settings, of which only the stricter ones count."""
        policy = copy.copy(self)
        policy._add(settings)
        if settings.allow_media is not None:
            policy.allow_media = settings.allow_media
        return policy

    def check_stricter(self, settings: TenantRedaction) -> None:
        """Refuse a tenant's settings that `for_tenant` would partly ignore."""
        if settings.categories is not None:
            lost, setting = self.categories - set(settings.categories), "categories"
        else:
            lost, setting = self.categories - PROFILES[settings.profile or "strict"], "profile"
            lost &= PROFILES["strict"]
        if lost:
            raise PolicyError(
                f"redaction.{setting}",
                f"a tenant cannot be looser than the instance, which masks {min(lost)}.",
            )
        for category, action in settings.actions.items():
            if _ACTIONS.index(action) < self.strictness(category):
                raise PolicyError(
                    f"redaction.actions.{category}",
                    f"a tenant cannot be looser than the instance's `{self.action(category)}`.",
                )
        self.for_tenant(settings)

    def strictness(self, category: str) -> int:
        return self._strictness.get(category, 0)

    def action(self, category: str) -> Action:
        return _ACTIONS[self.strictness(category)]

    def pseudonym_suffixes(self, text: str) -> list[str]:
        return self._pseudonym.findall(text) if "_" in text else []

    def refine(self, text: str, detected: Iterable[Finding]) -> list[Finding]:
        """The detector's findings in `text`, as this policy amends them."""
        findings = self.permitted(text, list(detected))
        if own := list(self._own_findings(text)):
            findings += self._around_pseudonyms(text, own)
        return merged(findings, self.strictness) if len(findings) > 1 else findings

    def permitted(self, text: str, findings: list[Finding]) -> list[Finding]:
        """`findings` less the allowed terms and the pseudonyms that `text` already holds."""
        if findings and self._allowed and (hits := self._allowed.find(text)):
            spans = sorted((start, end) for _, start, end in hits)
            starts = [start for start, _ in spans]
            reach = [0, *accumulate((end for _, end in spans), max)]
            findings = [f for f in findings if reach[bisect_right(starts, f.start)] < f.end]
        return self._around_pseudonyms(text, findings)

    def _own_findings(self, text: str) -> Iterator[Finding]:
        for category, terms in self._denied:
            for _, start, end in terms.find(text):
                yield Finding(start, end, category, distinctive=False)
        for category, pattern in self._patterns:
            hits = [
                (0, m.start(), m.end()) for m in pattern.finditer(PLAIN.fold(text)) if m.group()
            ]
            for _, start, end in PLAIN.unfold(text, hits):
                yield Finding(start, end, category, distinctive=end - start > 5)
        for start, end, binary in encoded_files(text):
            if not (self.allow_media and binary):
                yield Finding(start, end, FILE, distinctive=False)

    def _around_pseudonyms(self, text: str, findings: list[Finding]) -> list[Finding]:
        kept = [match.span() for match in self._pseudonym.finditer(text)] if findings else []
        if not kept:
            return findings
        ends = [end for _, end in kept]
        parts = []
        for found in findings:
            index, start = bisect_right(ends, found.start), found.start
            while index < len(kept) and kept[index][0] < found.end:
                parts += found.part(text, start, kept[index][0])
                start = kept[index][1]
                index += 1
            parts += [found] if start == found.start else found.part(text, start, found.end)
        return parts

    def _add(self, settings: TenantRedaction) -> None:
        if settings.profile == "off" and (
            settings.categories or settings.deny or settings.patterns
        ):
            raise PolicyError(
                "redaction.profile",
                "is `off`, yet categories, terms or patterns are set. Use `standard`, with "
                "`categories` listing what the detector should look for, even if nothing.",
            )
        self._check_known("categories", settings.categories or ())
        self._known |= {*settings.deny, *settings.patterns}
        self._check_known("actions", settings.actions)

        chosen = settings.categories
        self.categories |= PROFILES[settings.profile or "off"] if chosen is None else set(chosen)
        self._strictness = self._strictness | {
            category: max(_ACTIONS.index(action), self.strictness(category))
            for category, action in settings.actions.items()
        }
        self._denied = self._denied + [(c, Terms(terms)) for c, terms in settings.deny.items()]
        self._patterns = self._patterns + [
            (category, _compiled(category, source))
            for category, sources in settings.patterns.items()
            for source in sources
        ]
        prefixes = "|".join(sorted(self._known))
        self._pseudonym = re.compile(rf"(?:{prefixes})\\{{0,2}}_([a-z0-9]{{8}})(?![a-z0-9])")
        said = msgspec.json.encode(settings, order="deterministic")
        self.fingerprint = hashlib.blake2b(self.fingerprint + said, digest_size=8).digest()

    def _check_known(self, setting: str, categories: Iterable[str]) -> None:
        if unknown := sorted(set(categories) - self._known):
            raise PolicyError(
                f"redaction.{setting}",
                f"{unknown[0]} is no category. Choose from {', '.join(sorted(self._known))}.",
            )


def _compiled(category: str, source: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode() if isinstance(reason, bytes) else reason
        raise PolicyError(
            f"redaction.patterns.{category}",
            f"{reason}. Patterns use RE2, which has no look-around or back-references.",
        ) from None
