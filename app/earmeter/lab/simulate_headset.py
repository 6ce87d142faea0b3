"""Simulated recordings of an earpiece."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.data_set import Case, require_fewer
from earmeter.lab.simulate import excerpt, piece_sizes
from earmeter.spool import Spool
from earmeter_dsp.core import Floats
from earmeter_dsp.headset_simulator.acoustics import Acoustics, Kind
from earmeter_dsp.headset_simulator.electronics import Faults
from earmeter_dsp.headset_simulator.headset import OFF_DB, Headset, Situation
from earmeter_dsp.spectra import RATE_HZ

PAPER_SNR_DB = -5.0
_LEAD = 2 * RATE_HZ  # without the wearer's voice

OtherSound = tuple[Floats, float]
"""A sound, and its level re the wearer's voice in dB."""


@dataclass(frozen=True)
class HeadsetSimulation:
    """Every speech file has a wearer and a headset of its own."""

    speeches: Mapping[str, Floats]
    noises: Mapping[str, Floats]
    kind: Kind
    with_faults: bool
    bystander: OtherSound | None
    playback: OtherSound | None
    seed: int

    def cases(
        self, snrs_db: Sequence[float], seal_losses_db: Sequence[float]
    ) -> tuple[int, Iterator[Case]]:
        """How many there are, and each."""
        levels_db = [other[1] if other else OFF_DB for other in (self.bystander, self.playback)]
        try:
            others = Situation(bystander_db=levels_db[0], playback_db=levels_db[1])
            situations = [
                replace(others, snr_db=snr_db, seal_loss_db=loss_db)
                for snr_db, loss_db in product(snrs_db, seal_losses_db)
            ]
        except ValueError as error:
            raise InputError(str(error)) from None
        require_fewer(count := len(self.speeches) * len(self.noises) * len(situations))
        conditions = product(enumerate(self.speeches), self.noises, situations)
        return count, (
            self._case(*talker, noise, situation) for talker, noise, situation in conditions
        )

    def _case(self, number: int, name: str, noise: str, situation: Situation) -> Case:
        random = np.random.default_rng((self.seed, number))
        speech = np.pad(self.speeches[name], (_LEAD, 0))
        acoustics, faults = Acoustics.random(random, self.kind), Faults.random(random)
        faults = faults if self.with_faults else Faults()
        sound = excerpt(self.noises[noise], speech.size, _LEAD, random)
        bystander, playback = (
            other and np.resize(other[0], speech.size) for other in (self.bystander, self.playback)
        )
        headset = Headset(acoustics, faults, random, speech, [sound], bystander, playback, _LEAD)
        del sound, bystander, playback
        stems, energies, done = Spool(may_spill=True), np.zeros(2), 0
        for size in (_LEAD, *piece_sizes(speech.size - _LEAD)):
            piece = headset.render(size, situation)
            stems.append(np.column_stack((piece.mixture, *piece[:2], speech[done : done + size])))
            energies += [bool(done) * size * stem[:, 0].var() for stem in piece[:2]]
            done += size
        inner_db = 10 * np.log10(energies[0] / energies[1])
        sounds = (
            {"mixture": x[:, :2], "speech": x[:, 2:4], "noise": x[:, 4:6], "reference": x[:, 6]}
            for x in stems
        )
        facts: dict[str, object] = {
            "speech_name": name,
            "noise_name": noise,
            "snr_db": situation.snr_db,
            "seal_loss_db": situation.seal_loss_db,
            "in_ear_snr_db": round(float(inner_db), 2),
        }
        if self.kind == "any":
            facts["inner_microphone"] = "sensor" if acoustics.is_sensor else "in-ear"
        if self.with_faults:
            facts |= {k: round(v, 2) if np.isfinite(v) else "" for k, v in asdict(faults).items()}
        return sounds, facts
