"""Runs processors in a row: it moves their parameters smoothly, and bypasses one that fails."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from earmeter_dsp.backlog import pair_after
from earmeter_dsp.core import MOST_SIZE, Floats
from earmeter_dsp.enhance.lining_up import LiningUp
from earmeter_dsp.enhance.own_rate import OwnRate, Treble
from earmeter_dsp.enhance.processor import Processor
from earmeter_dsp.headset.earpiece import EarpieceAnalysis, EarpieceFromSamples, TalkerWeights
from earmeter_dsp.levels import peak_of
from earmeter_dsp.spectra import RATE_HZ

Guard = Callable[[Callable[[], Floats], int], Floats]
"""Runs a piece of work on so many samples, and raises `FaultError` if it takes too long."""

_GLIDE, _GLIDE_STEP = 2048, 8  # samples at 16 kHz


class FaultError(Exception):
    """What a processor did wrong."""


class Stage:
    """One processor, which starts at `values` or else at its defaults."""

    def __init__(
        self,
        kind: type[Processor],
        make: Callable[[], Processor],
        values: Mapping[str, float],
        guard: Guard | None = None,
        in_words: Callable[[BaseException], str] = repr,
    ) -> None:
        self.parameters, self.rate_hz, self._frame = kind.parameters(), kind.rate_hz, kind.frame
        self.own_rate = None
        if kind.frame or kind.rate_hz != RATE_HZ:
            self.own_rate = OwnRate(kind.rate_hz, kind.frame or 1, kind.delay)
        self.delay = self.own_rate.delay if self.own_rate else kind.delay
        self.values = {
            name: float(values.get(name, p.default)) for name, p in self.parameters.items()
        }
        self.fault: str | None = None
        self._in_words = in_words
        self._make, self._guard = make, guard
        self._processor: Processor | None = None
        self._now, self._wet, self._glide_left = dict(self.values), self.values["on"], 0
        self._as_read: dict[str, float | str] = {}
        self._glides, self._follows = not kind.smooths_itself, kind.follows_earpiece
        self._heard: EarpieceAnalysis | None = None
        self._past = np.zeros((2, self.delay), np.float32)

    def set(self, name: str, value: float) -> None:
        if value != self.values[name] and name != "on" and self._glides:
            self._glide_left = _GLIDE * self.rate_hz // RATE_HZ
        self.values[name] = value

    def process(
        self, inner: Floats, outer: Floats, heard: EarpieceAnalysis | None
    ) -> tuple[Floats, Floats]:
        """The result, and the outer microphone delayed to match it."""
        self._heard = heard if self._follows else None
        dry, aligned = inner, outer
        if self.delay:
            self._past = delayed = pair_after(self._past, self.delay, inner, outer)
            dry, aligned = delayed[0, : inner.size], delayed[1, : inner.size]
        on = self.values["on"]
        if self.fault or (self._wet <= 0 and not on):
            self._rest(inner, outer)
            return dry, aligned
        try:
            work = partial(self._work, inner, outer)
            wet = self._guard(work, inner.size) if self._guard else work()
        except FaultError as fault:
            self.fault = str(fault)
            return dry, aligned
        if self._wet == on == 1:
            return wet, aligned
        share = self._wet + (1 if on else -1) / _GLIDE * np.arange(1, inner.size + 1)
        self._wet = min(float(share[-1]), 1)
        return dry + share.clip(0, 1).astype(np.float32) * (wet - dry), aligned

    def _rest(self, inner: Floats, outer: Floats) -> None:
        """The processor does not run. When it returns, the old sound that it holds is left out."""
        self._wet, self._glide_left = -self.delay / _GLIDE, 0
        if self.own_rate:  # its treble has to stay in step
            self.own_rate.through(lambda same, _: same, inner, outer)

    @np.errstate(all="ignore")
    def _work(self, inner: Floats, outer: Floats) -> Floats:
        if self.own_rate:
            return self.own_rate.through(self._run, inner, outer)
        return self._run(inner, outer)

    def _run(self, inner: Floats, outer: Floats) -> Floats:
        """At the processor's own rate. It may change the copies that it is given."""
        parts, done = [], 0
        while done < inner.size:
            size = self._frame or inner.size - done
            if self._glide_left and not self._frame:
                size = min(_GLIDE_STEP * self.rate_hz // RATE_HZ, size)
            self._advance(size)
            start, done = done, done + size
            parts.append(self._call(inner[start:done].copy(), outer[start:done].copy()))
        out = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if not peak_of(out) <= MOST_SIZE:
            raise FaultError("it returned NaN" if np.isnan(out).any() else "its output overflowed")
        return out

    def _advance(self, size: int) -> None:
        if self._as_read and self._now == self.values:
            self._glide_left = 0
            return
        left = max(self._glide_left, size)
        for name, target in self.values.items():
            p, now = self.parameters[name], self._now[name]
            if now != target:
                start, end = p.share_of(now), p.share_of(target)
                between = p.value_at(start + (end - start) * size / left)
                self._now[name] = target if p.in_steps or left == size else between
            self._as_read[name] = p.as_read(self._now[name])
        self._glide_left = left - size

    def _call(self, inner: Floats, outer: Floats) -> Floats:
        """With the present values."""
        size = inner.size
        try:
            processor = self._processor = self._processor or self._make()
            vars(processor).update(self._as_read)
            if self._heard:
                processor.follow(self._heard)
                self._heard = None
            made = np.array(processor.process(inner, outer), np.float32)
        except (Exception, SystemExit) as error:
            raise FaultError(f"it raised {self._in_words(error)}") from None
        if made.shape != (size,):
            raise FaultError(f"it returned shape {made.shape} for {size} samples")
        return made


class Chain:
    """At 16 kHz. A parameter's address is its stage and its name, as in ``canceller.step``.

    With the `earpiece` weights it has two microphones, and lines them up. A `live` chain waits for
    a late outer one only as long as it has to; any other always waits, and so stays in step.
    """

    def __init__(
        self,
        stages: Mapping[str, Stage],
        earpiece: TalkerWeights | None,
        live: bool,
        source_rate: int,
    ) -> None:
        self._stages, self._lining_up = stages, LiningUp(always_waits=not live)
        self._earpiece = earpiece and EarpieceFromSamples(earpiece)
        self.delay = self._lining_up.delay if earpiece else 0
        """By how many samples the output lags."""
        self._trebles, self._position = list[Treble](), 0
        for stage in stages.values():
            if stage.own_rate and min(stage.rate_hz, source_rate) > RATE_HZ:
                stage.own_rate.treble = Treble(source_rate, stage.rate_hz, self.delay)
                self._trebles.append(stage.own_rate.treble)
            self.delay += stage.delay

    @property
    def needs_full_band(self) -> bool:
        """Whether some stage hears more than 16 kHz can hold, and so needs `hear`."""
        return bool(self._trebles)

    def hear(self, microphones: Sequence[Floats]) -> None:
        """Take one or both at the source's rate, before `process` gets the same sound at 16 kHz."""
        for treble in self._trebles:
            treble.push(np.array([*microphones, 0 * microphones[0]][:2]))

    def skip_gap(self) -> None:
        """The next samples of `hear` and of `process` start at one moment."""
        for treble in self._trebles:
            treble.restart(self._position)

    @property
    def faults(self) -> dict[str, str]:
        """Why each bypassed stage is."""
        return {name: stage.fault for name, stage in self._stages.items() if stage.fault}

    def set(self, address: str, value: float) -> None:
        stage, _, name = address.partition(".")
        self._stages[stage].set(name, value)

    def process(
        self, inner: Floats, outer: Floats, heard: EarpieceAnalysis | None = None
    ) -> Floats:
        """A caller that runs the earpiece's model on these samples itself gives what it `heard`."""
        if not inner.size:
            return inner
        self._position += inner.size
        if self._earpiece:
            heard = heard or self._earpiece.push(inner, outer)
            # One channel twice is one microphone, and the canceller would leave nothing of it.
            outer = 0 * outer if inner[-1] == outer[-1] and np.array_equal(inner, outer) else outer
            inner, outer = self._lining_up.push(inner, outer, heard.lags, heard.ends)
        for stage in self._stages.values():
            inner, outer = stage.process(inner, outer, heard)
        return inner
