"""Words from the implementation, which nobody who uses Watchdesk should have to read."""

import re

JARGON = re.compile(
    r"\b((un)?mapped|push(es|ed|ing)?|digests?|(the|this|its) cache|as cached|engine|fetch(es|ed|ing)?|eras?)\b",
    re.IGNORECASE,
)
# Names that scripts rely on are written as code. Push notifications are A2A's own term.
NAMES = re.compile(r"```.*?```|`[^`]*`|\]\([^)]*\)|push notifications", re.DOTALL)


def jargon(text):
    """Each use, with the words around it."""
    prose = NAMES.sub("", text)
    return [prose[max(0, found.start() - 30) : found.end() + 30] for found in JARGON.finditer(prose)]
