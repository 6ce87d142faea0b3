"""Pairs the files of two systems by name, lines each pair up and scores it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from earmeter.audio import Inspection, require_channel
from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment
from earmeter.measures.measure import REFERENCE, SPEECH, Measure
from earmeter.measures.srmr import FRAME_MS
from earmeter.offline.measured_file import MeasuredFile, reference_for, with_reference
from earmeter.offline.reference import delay_behind, require_covered
from earmeter.offline.whole_recording import one_channel
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import audio_files, recording_at, recording_of
from earmeter.sources.recording import scored_column
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ


class FilePair(NamedTuple):
    name: str
    a: Path | None
    b: Path | None
    """None if this side has no file of that name."""
    reference: Path | None = None


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not recording_at(path)


def _by_name(folder: Path) -> dict[str, tuple[str, Path]]:
    """The files and recordings in a folder, by their paths without a suffix or letter case."""
    found: dict[str, tuple[str, Path]] = {}
    for path in (file for file in audio_files([folder]) if file != folder):
        recording = recording_of(path)
        name = (recording or path.with_suffix("")).relative_to(folder).as_posix()
        if name.casefold() in found:
            raise InputError(f"{found[name.casefold()][1]} and {path} have one name; remove one")
        found[name.casefold()] = name, recording or path
    if not found:
        raise InputError(f"{folder} holds no audio files")
    return found


def paired(a: Path, b: Path, reference: Path | None) -> list[FilePair]:
    """Two files or recordings are one pair. The reference is a file, or a folder of namesakes."""
    for path in filter(None, (a, b, reference)):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if _is_folder(a) != _is_folder(b):
        raise InputError("give two files or recordings, or else two folders")
    first, second = (
        _by_name(p) if _is_folder(p) else {a.stem.casefold(): (a.stem, p)} for p in (a, b)
    )
    references = _by_name(reference) if reference and _is_folder(reference) else None
    pairs = []
    for key, (name, _) in sorted((second | first).items()):
        sides = (
            side[key][1] if key in side else None for side in (first, second, references or {})
        )
        one, other, namesake = sides
        pairs.append(FilePair(name, one, other, reference if references is None else namesake))
    if not any(pair.a and pair.b for pair in pairs):
        raise InputError(f"no file in {a} has a namesake in {b}")
    return pairs


class Sound(NamedTuple):
    samples: Floats
    rate: int

    @property
    def at_16k(self) -> Floats:
        return np.asarray(resampled(self.samples[None], self.rate, RATE_HZ)[0])

    def part(self, start: int, size: int) -> Sound:
        """The place and the length are in samples at 16 kHz."""
        first = start * self.rate // RATE_HZ
        return Sound(self.samples[first : first + -(-size * self.rate // RATE_HZ)], self.rate)


def read_channel(path: Path, channel: int | None) -> Sound:
    """The `channel`, or else the first or a recording's first microphone."""
    file = AudioFile(path)
    try:
        column = require_channel(channel, file.channels) if channel else scored_column(path)
        samples = file.whole(columns=[column])[:, 0].copy()
        (inspection := Inspection(file.sample_rate)).push(samples)
        inspection.require_length(FRAME_MS)
        inspection.require_sound()
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    return Sound(samples, file.sample_rate)


def in_step(a: Sound, b: Sound) -> tuple[Sound, Sound] | None:
    """Both cut to what they share. None unless they hold the same speech throughout."""
    first, second = a.at_16k, b.at_16k
    with suppress(InputError):
        delay = delay_behind(first, second)
        require_covered(second, first, -delay)
        starts = max(-delay, 0), max(delay, 0)
        size = min(first.size - starts[0], second.size - starts[1])
        return a.part(starts[0], size), b.part(starts[1], size)
    return None


@dataclass
class ScoredPair:
    pair: FilePair
    assessments: dict[str, tuple[Assessment, Assessment]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a measure has no scores, by its name."""


def score_pair(
    pair: FilePair, measures: Sequence[Measure], channel: int | None, with_intervals: bool
) -> ScoredPair:
    """Without intervals the results are small, as they do not hold their rows."""
    scored = ScoredPair(pair)
    try:
        if not (pair.a and pair.b):
            raise InputError(f"{'A' if pair.b else 'B'} has no file of this name")
        paths, whole = (
            (pair.a, pair.b),
            (read_channel(pair.a, channel), read_channel(pair.b, channel)),
        )
    except InputError as error:
        scored.reasons = dict.fromkeys((measure.name for measure in measures), str(error))
        return scored
    cut, same_words = in_step(*whole), uuid4()

    def assessment(measure: Measure, side: int) -> Assessment:
        if tuple(measure.roles) == (SPEECH,):
            recording = one_channel(*(cut or whole)[side], None, measure)
            return recording.assessment(measure, cut and same_words)
        if tuple(measure.roles) == (SPEECH, REFERENCE):
            reference = reference_for(paths[side], pair.reference)
            recording = with_reference([measure], whole[side].at_16k, reference)
            return recording.assessment(measure, pair.reference)
        measured = MeasuredFile(paths[side], [measure], [scored_column(paths[side])])
        return measured.recording(measure, measured.columns_of(measure)[0]).assessment(measure)

    for measure in measures:
        try:
            scored.assessments[measure.name] = both = assessment(measure, 0), assessment(measure, 1)
        except InputError as error:
            scored.reasons[measure.name] = str(error)
            continue
        for one in () if with_intervals else both:
            one.drop_rows()
    return scored
