"""Reads the small files that people write: tables, presets and listening tests."""

from pathlib import Path

from earmeter.errors import InputError
from earmeter.outputs import note_input


def read_bytes(path: Path, most_bytes: int) -> bytes:
    note_input(path)
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise InputError(f"{path}: it may hold at most {most_bytes:,} bytes")
    return data


def decoded(data: bytes) -> str:
    """Unicode in any of its forms, or the Western encoding in which Excel and Notepad save."""
    from bs4 import UnicodeDammit  # slow to load, and most commands read no such file

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
