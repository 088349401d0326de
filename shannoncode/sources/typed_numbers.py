"""Numbers as people type them, read exactly: 3, 0.25, 0,25, 1/4, 25%, 2.5e-1, 1,000 and 1 000."""

import re
import unicodedata
from fractions import Fraction

_LONGEST = 400  # characters, which with a three-digit exponent keeps exact arithmetic quick
_NUMBER = re.compile(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?)", re.IGNORECASE)
_GROUPED = re.compile(r"\+?[1-9]\d{0,2}([, '’_]|\.(?=\d{3}[.,]))\d{3}(\1\d{3})*([.,]\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_number(text: str) -> Fraction | None:
    """None if the text is not a number."""
    if len(text) > _LONGEST:
        return None
    if text.isdecimal():
        return Fraction(int(text))
    text = unicodedata.normalize("NFKC", text).strip().replace("⁄", "/").replace("−", "-")  # ½ becomes 1⁄2
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    if not percent and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    text = "/".join(part.strip() for part in text.replace(",", ".").split("/"))
    return Fraction(text) / (100 if percent else 1) if _NUMBER.fullmatch(text) else None


def is_number(text: str) -> bool:
    return parse_number(text) is not None


def may_be_thousands(text: str) -> bool:
    """Whether the number is one like 1.250, which is 1250 in much of the world."""
    return bool(_POINT_OR_THOUSANDS.fullmatch(text.strip()))
