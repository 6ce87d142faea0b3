"""Settings as they are typed on the command line."""

import re
from typing import Any

from earmeter.errors import InputError


def _typed_pairs(text: str, number: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in filter(str.strip, re.split("[,;]", text)):
        if not (match := re.fullmatch(rf"\s*([\w.-]+)\s*=\s*({number})\s*", item.lower())):
            raise InputError(f"cannot read '{item}' as a name and a number, as in {example}")
        if match[1] in pairs:
            raise InputError(f"{match[1]} is given twice")
        pairs[match[1]] = match[2]
    return pairs


def parse_channels(text: str | None) -> dict[str, int] | None:
    """Read roles as they are typed: ``iem=1,oem=2``."""
    if text is None:
        return None
    return {role: int(n) for role, n in _typed_pairs(text, r"\d{1,9}", "iem=1,oem=2").items()}


def parse_calibration(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    return {role: float(db) for role, db in _typed_pairs(text, r"-?\d+\.?\d*", "iem=124.5").items()}


def parse_numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(n) for n in re.split(r"[,;\s]+", text.strip())]
    except ValueError:
        raise InputError(f"cannot read '{text}' as numbers, as in 60,62.5,58") from None


def parse_values(texts: list[str] | None) -> dict[str, Any]:
    """Numbers, and any other word as it is, as that may be the name of a choice."""
    pairs = _typed_pairs(",".join(texts or ()), r"[^=\s][^=]*?", "canceller.step=0.1")
    number = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
    return {a: float(text) if re.fullmatch(number, text) else text for a, text in pairs.items()}
