"""Keeps text from outside, such as file and device names, from acting as anything but text."""

import unicodedata


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, which a terminal would obey or refuse."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in text
    )


def clock(time_s: float) -> str:
    """As 1:05, or 2:01:05."""
    minutes, seconds = divmod(int(time_s + 1e-6), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def csv_cell(value: object) -> object:
    """Put a quote before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if _is_formula(text) else text


def from_csv_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@"))
