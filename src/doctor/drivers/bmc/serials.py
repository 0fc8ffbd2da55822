"""Telling machines apart by what their BMCs call them. No I/O."""

import contextlib
import re
import uuid

_MAX_LENGTH = 255
# What makers leave in the field, with all but letters and digits taken out.
_PLACEHOLDER = re.compile(
    r"""
    (.)\1* | 0?1234567?8?9?0?(AB(CDEF)?)? | NA | NONE | NULL | EMPTY | INVALID
    | UNKNOWN | UNSPECIFIED | UNDEFINED | OEM | DEFAULT(STRING)?
    | NOT(SPECIFIED|AVAILABLE|APPLICABLE|PRESENT|SET|SETTABLE|PROVIDED)
    | TOBEFILLED.* | (SYSTEM|CHASSIS|BASEBOARD|BOARD|PRODUCT)?SERIAL(NUMBER)?
    | 03000200040005000006000700080009 | 00020003000400050006000700080009
    """,
    re.VERBOSE,
)


def identify(*candidates: object) -> str | None:
    """The first that is more than a placeholder, in a standard spelling."""
    for candidate in candidates:
        if isinstance(candidate, str):
            serial = _standard(candidate)
            bare = re.sub(r'[\W_]', '', serial)
            if bare and not _PLACEHOLDER.fullmatch(bare):
                return serial
    return None


def _standard(text: str) -> str:
    text = ' '.join(''.join(filter(str.isprintable, text)).split())
    with contextlib.suppress(ValueError):
        text = str(uuid.UUID(text))
    return text.upper()[:_MAX_LENGTH]
