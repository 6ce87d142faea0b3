"""Writes one channel of audio in the format that the file's name asks for."""

import os
from collections.abc import Iterable
from math import log10
from pathlib import Path

import numpy as np
import soundfile

from earmeter.errors import InputError
from earmeter.outputs import replacing
from earmeter.spool import Spool
from earmeter_dsp.core import Floats

_FORMATS = {
    ".wav": ("WAV", "FLOAT"),
    ".flac": ("FLAC", "PCM_24"),
    ".aif": ("AIFF", "PCM_24"),
    ".aiff": ("AIFF", "PCM_24"),
    ".ogg": ("OGG", "VORBIS"),
    ".mp3": ("MP3", "MPEG_LAYER_III"),
}
_MOST_WAV_SAMPLES = 1_000_000_000


def _name(path: Path) -> str | bytes:
    """soundfile opens any name on Windows only as text, and elsewhere only as bytes."""
    return str(path) if os.name == "nt" else os.fsencode(path)


def write_audio(path: Path, pieces: Iterable[Floats], sample_rate: int) -> float:
    """All or nothing. Returns the dB by which it was lowered, if its format would have clipped."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_FORMATS)}")
    container, subtype = _FORMATS[path.suffix.lower()]
    spool, peak, size = Spool(may_spill=True), 1.0, 0
    for piece in pieces:
        spool.append(piece)
        peak, size = float(np.abs(piece).max(initial=peak)), size + piece.size
    if container == "WAV":
        container, peak = "RF64" if size > _MOST_WAV_SAMPLES else "WAV", 1
    try:
        with (
            replacing(path) as partial,
            soundfile.SoundFile(
                _name(partial), "w", sample_rate, 1, subtype, format=container
            ) as file,
        ):
            for chunk in spool:
                file.write(chunk / peak)
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".").replace("System error", "is the disk full?")
        raise InputError(f"{path}: cannot write it ({cause})") from None
    return 20 * log10(peak)
