"""Finds the files in folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

RECORDING_HEADER, RECORDING_AUDIO = "recording.toml", "audio.wav"

_SUFFIXES = frozenset((
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au",
    ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b", ".mp4", ".mov", ".3gp", ".aac", ".wma",
    ".amr", ".webm", ".mka", ".mkv", ".wv",
))  # fmt: skip


def named_as_audio(path: Path) -> bool:
    # macOS keeps a file's attributes beside it, under its name with this in front.
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")


def recording_at(path: Path) -> Path | None:
    """The folder, if the path is a recording or its header."""
    folder = path.parent if path.name == RECORDING_HEADER else path
    return folder if os.path.isfile(folder / RECORDING_HEADER) else None


def recording_of(path: Path) -> Path | None:
    """The same, or if the path is a recording's audio."""
    return recording_at(path.parent if path.name == RECORDING_AUDIO else path)


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the files under it, if any is named as audio.

    Links are followed. A recording stands for its audio, and hidden files count only if they are
    named as audio.
    """
    for path in paths:
        found = sorted(_walk(path, set())) if os.path.isdir(path) else []
        yield from found if any(map(named_as_audio, found)) else [path]


def _walk(folder: Path, above: set[Path], hidden: bool = False) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    try:
        entries = list(folder.iterdir())
    except OSError:
        yield folder
        return
    for entry in entries:
        unseen = hidden or entry.name.startswith(".")
        if os.path.isdir(entry):
            yield from _walk(entry, above | {real}, unseen)
        elif named_as_audio(entry) or not (unseen or recording_at(folder)):
            yield entry


def audio_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the files under it that are named as audio."""
    for path in paths:
        yield from (file for file in files_under([path]) if file == path or named_as_audio(file))


def namesake(path: Path, inputs: Iterable[Path], given: Path) -> Path:
    """The file that goes with one found among `inputs`: `given`, or in that folder its namesake."""
    if not given.is_dir() or recording_at(given):
        return given
    within = (f for f in inputs if f != path and path.is_relative_to(f) and not recording_at(f))
    return given / path.relative_to(next(within, path.parent))


def track_order(name: object) -> str:
    """Puts Tr2 before Tr10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold())


def tracks_in(path: Path) -> list[Path]:
    """A recording's audio, the audio files in a folder, or else the path itself."""
    if folder := recording_at(path):
        return [folder / RECORDING_AUDIO]
    inside = path.glob("[!.]*") if os.path.isdir(path) else ()
    tracks = (entry for entry in inside if named_as_audio(entry) and not entry.is_dir())
    return sorted(tracks, key=track_order) or [path]
