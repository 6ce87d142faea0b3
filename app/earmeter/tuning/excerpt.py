"""The selector for tuning: a fixed excerpt, on which every setting is scored by the same frames."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple, Self
from uuid import uuid4

import numpy as np

from earmeter.engine.chain import new_chain, require_no_fault
from earmeter.engine.front_end import NO_CALIBRATION, FrontEnd
from earmeter.engine.hop_times import HopCutter, look_ahead
from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment
from earmeter.measures.hops import Fit, Need
from earmeter.measures.measure import LEAST_SPEECH_S, REFERENCE, SPEECH, Measure
from earmeter.offline.reference import delay_behind
from earmeter.offline.whole_recording import WholeRecording
from earmeter.settings.enhancers import Enhancers, Values
from earmeter_dsp.core import Flags, Floats, hops, segment
from earmeter_dsp.enhance.chain import Chain
from earmeter_dsp.headset.earpiece import EarpieceAnalysis
from earmeter_dsp.headset.talker import Talker
from earmeter_dsp.spectra import HOP, RATE_HZ

_SETTLING_HOPS = hops(2)  # of the filters and the noise trackers
_PIECE_HOPS = 512  # at a time, which bounds the memory that a long excerpt takes
_OTHER_VOICES = {Talker.OUTSIDER: "someone else's", Talker.LOUDSPEAKER: "the loudspeaker's"}


class _RawPiece(NamedTuple):
    """What the front end found in a piece of the raw sound. No setting changes that."""

    end: int
    counted: list[bool]
    earpiece: EarpieceAnalysis | None
    fits: list[Fit]


class Excerpt:
    """Audio at 16 kHz that can be scored raw, or after any setting of the chain.

    Args:
        sounds: The samples of each role, the scored microphone first. The chain takes that one,
            and ``oem`` if it is there. All are in step and of one length.
        source_rate: The rate that the audio had before it was resampled.
        first: The first hop that is scored. The chain learns from those before it.
        counted: Which hops are speech, if a monitor has found that already.
        calibration: The dB SPL that would read 0 dBFS, by role.
        full_band: The microphones at `source_rate`, for a stage that runs above 16 kHz.
    """

    def __init__(
        self,
        sounds: Mapping[str, Floats],
        source_rate: int,
        first: int = 0,
        counted: Sequence[bool] | None = None,
        calibration: Mapping[str, float] = NO_CALIBRATION,
        full_band: Floats | None = None,
    ) -> None:
        self.sounds, self.source_rate, self.first = dict(sounds), source_rate, first
        self.inner, self._full_band = next(iter(sounds.values())), full_band
        self._counted, self._calibration, self._identity = counted, calibration, uuid4()

    @property
    def outer(self) -> Floats:
        return self.sounds.get("oem", np.broadcast_to(np.float32(0), self.inner.shape))

    @property
    def seconds(self) -> float:
        return float(self.inner.size - self.first * HOP) / RATE_HZ

    @property
    def fits(self) -> list[Fit]:
        """The earpiece's fit in each hop."""
        return [fit for piece in self._raw for fit in piece.fits]

    @property
    def speech(self) -> Flags:
        """Whether each hop is scored. Raises `InputError` if too few are.

        The raw sound decides, so that no setting can gain by hiding speech from the gate. With two
        microphones, only the wearer's speech counts.
        """
        counted = self._counted or [flag for piece in self._raw for flag in piece.counted]
        flags = np.array(counted, bool)
        flags[: self.first] = False
        if flags.sum() < hops(LEAST_SPEECH_S):
            raise InputError(self._too_little_speech())
        return flags

    def add_reference(self, clean: Floats) -> None:
        """Line clean speech of any length up with the raw sound, or raise `InputError`."""
        delay = delay_behind(clean, self.inner)
        self.sounds[REFERENCE] = segment(clean, -delay, self.inner.size - delay)

    def split_at(self, hop: int) -> tuple[Excerpt, Self]:
        """The part before a hop, and the part from it on, which has all before as its run-up."""
        sounds = {role: sound[: hop * HOP] for role, sound in self.sounds.items()}
        before = Excerpt(sounds, self.source_rate, self.first, full_band=self._full_band)
        after = copy(self)
        after.first, after._identity = hop, uuid4()
        return before, after

    def processed(self, enhancers: Enhancers, values: Values) -> Floats:
        """The output of the chain with these values, in step with the raw sound."""
        chain = new_chain(enhancers, self.source_rate, values)
        out, start = np.empty(self.inner.size + chain.delay, np.float32), 0
        for piece in self._raw:
            end = out.size if piece is self._raw[-1] else piece.end
            inner, outer = (segment(x, start, end) for x in (self.inner, self.outer))
            self.let_hear(chain, start, end)
            out[start:end], start = chain.process(inner, outer, piece.earpiece), end
        require_no_fault(chain)
        return out[chain.delay :]

    def let_hear(self, chain: Chain, start: int, end: int) -> None:
        """Give a chain the full band of the samples that it is about to process."""
        if chain.needs_full_band and self._full_band is not None:
            first, last = (n * self.source_rate // RATE_HZ for n in (start, end))
            ahead = look_ahead(self.source_rate)
            chain.hear(list(segment(self._full_band, first and first + ahead, last + ahead)))

    def assess(
        self, measures: Sequence[Measure], sound: Floats | None = None
    ) -> dict[str, Assessment]:
        """Score the raw sound, or the `sound` that some setting made of it, by each measure."""
        start = max(0, self.first - _SETTLING_HOPS)
        roles = dict.fromkeys(role for measure in measures for role in measure.roles)
        sounds = [self._sound_of(role, sound) for role in roles]
        recording = WholeRecording(
            measures, RATE_HZ, {role: column for column, role in enumerate(roles)}, least_ms=0,
            source_rate=self.source_rate, calibration=self._calibration, run_up=self.first - start,
            speech=self.speech[start:] if any(m.follows_gate for m in measures) else None,
        )  # fmt: skip
        for first in range(start * HOP, self.inner.size, _PIECE_HOPS * HOP):
            end = first + _PIECE_HOPS * HOP
            recording.push(np.array([x[first:end] for x in sounds]).T, end >= self.inner.size)
        return {m.name: recording.assessment(m, self._identity) for m in measures}

    def _sound_of(self, role: str, processed: Floats | None) -> Floats:
        if role == SPEECH:
            return self.inner if processed is None else processed
        if role not in self.sounds:
            needed = "the clean speech: give a reference" if role == REFERENCE else f"a role {role}"
            raise InputError(f"this measure needs {needed}")
        return self.sounds[role]

    @cached_property
    def _raw(self) -> list[_RawPiece]:
        paired = "oem" in self.sounds and self.sounds["oem"] is not self.inner
        columns = {"iem": 0, "oem": 1} if paired else {"iem": 0}
        need: Need = "earpiece" if paired else "speech"
        front_end = FrontEnd(RATE_HZ, {role: {need} for role in columns}, 0, self._calibration)
        cutter, pieces, end = HopCutter(RATE_HZ, _PIECE_HOPS), [], 0
        for piece in cutter.push(np.array((self.inner, self.outer)[: len(columns)]).T, last=True):
            inner, end = front_end.push_piece(piece, columns)["iem"], end + len(piece.fed)
            pieces.append(
                _RawPiece(end, inner.counted, inner.earpiece, inner.fits if paired else [])
            )
        return pieces

    def _too_little_speech(self) -> str:
        found = [piece.earpiece for piece in self._raw if piece.earpiece]
        if not found:
            return f"there is less than {LEAST_SPEECH_S:g} s of speech in it"
        talkers = [talker for earpiece in found for talker in earpiece.detection.talkers]
        talkers = talkers[self.first :]
        voice = max(_OTHER_VOICES, key=talkers.count)
        whose = f"; the voice in it is {_OTHER_VOICES[voice]}. For any voice, leave out oem"
        message = f"there is less than {LEAST_SPEECH_S:g} s of speech by the wearer in it"
        return message + whose * (talkers.count(voice) >= hops(LEAST_SPEECH_S))
