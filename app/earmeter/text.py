"""Keeps text from outside, such as file and device names, from acting as anything but text."""

import unicodedata


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, which a terminal would obey or refuse."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in text
    )


def csv_cell(value: object) -> object:
    """Put a quote before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
