"""Secrets that the guard knows by their value, and the name of a secret in a sentence."""

import re
from collections.abc import Iterator
from itertools import islice

from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Hits
from defenseclaw_engine.detect.rules import SecretRule
from defenseclaw_engine.model.secrets import is_distinctive
from defenseclaw_engine.model.subject import Subject

KNOWN_VALUE = SecretRule(
    family="secret",
    id="SEC-KNOWN-VALUE",
    severity="HIGH",
    title="Secret value",
    reason="This is the value of a secret variable, or of a secret that was seen before.",
    pattern=("unused",),
)
_MAX_REPEATED = 64
_COMMON_NOUNS = ("Secret", "Private", "Password", "Credential", "Base64", "Signature")


def with_known_values(found: list[Hits], subject: Subject) -> list[Hits]:
    """In what is written or run, a known value is the user's own, put back by the guard, and so no finding."""
    known, kept = set(map(from_utf8, subject.known_secrets)), []
    for findings, text in found:
        is_verbatim = text is not None and subject.texts[text][0] == "verbatim"
        if left := [finding for finding in findings if finding.target not in known] if is_verbatim else findings:
            kept.append(Hits(left, text))
    secrets = (f.target for hits in found if hits.findings[0].rule.family == "secret" for f in hits.findings)
    # What a rule knows by its context in one place is the same secret in another.
    repeated = map(to_utf8, filter(is_distinctive, set(islice(secrets, _MAX_REPEATED))))
    values = {*subject.known_secrets, *repeated}
    for index, (role, data) in enumerate(subject.texts if values else ()):
        if role != "verbatim":
            covered = {(f.start, f.end) for hits in found if hits.text == index for f in hits.findings}
            more = [finding for value in values for finding in _occurrences(value, data, covered)]
            kept += [Hits(more, index)] if more else []
    return kept


def _occurrences(value: bytes, data: bytes, covered: set[tuple[int, int]]) -> Iterator[Finding]:
    start, target = data.find(value), from_utf8(value)
    while start >= 0:
        if (start, end := start + len(value)) not in covered:
            yield Finding(KNOWN_VALUE, target, start, end)
        start = data.find(value, end)


def named(findings: list[Finding]) -> str:
    """The first by its rule's title, and a count of the others."""
    title, others = findings[0].rule.title, len({finding.target for finding in findings}) - 1
    title = title[0].lower() + title[1:] if title.startswith(_COMMON_NOUNS) else title
    article = "an" if re.match(r"(?i:[aeio])|[FHLMNRSX][A-Z]|npm", title) else "a"
    return f"{article} {title}" + (f" and {others:,} more" if others else "")
