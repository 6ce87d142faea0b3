"""Simulated recordings of an earpiece."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.data_set import Case, require_fewer
from earmeter.lab.simulate import excerpt
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.simulator import Headset, Situation, Wearer
from earmeter_dsp.spectra import RATE_HZ

PAPER_SNR_DB = -5.0
_LEAD = 2 * RATE_HZ  # of noise alone, in which the leak can be measured


def headset_cases(
    speeches: Mapping[str, Floats],
    noises: Mapping[str, Floats],
    snrs_db: Sequence[float],
    seal_losses_db: Sequence[float],
    seed: int,
) -> tuple[int, Iterator[Case]]:
    """How many there are, and each. Every speech file has a wearer of its own."""
    try:
        situations = [Situation(*pair) for pair in product(snrs_db, seal_losses_db)]
    except ValueError as error:
        raise InputError(str(error)) from None
    require_fewer(count := len(speeches) * len(noises) * len(situations))

    def cases() -> Iterator[Case]:
        for (number, name), noise, situation in product(enumerate(speeches), noises, situations):
            random, speech = (
                np.random.default_rng((seed, number)),
                np.pad(speeches[name], (_LEAD, 0)),
            )
            wearer, sound = (
                Wearer.random(random),
                excerpt(noises[noise], speech.size, _LEAD, random),
            )
            stems = Headset(wearer, speech, [sound], seed, _LEAD).render(speech.size, situation)
            inner_db = 20 * np.log10(stems.voice[_LEAD:, 0].std() / stems.noise[_LEAD:, 0].std())
            yield (
                {
                    "mixture": stems.mixture,
                    "speech": stems.voice,
                    "noise": stems.noise,
                    "reference": speech,
                },
                {
                    "speech_name": name,
                    "noise_name": noise,
                    "snr_db": situation.snr_db,
                    "seal_loss_db": situation.seal_loss_db,
                    "in_ear_snr_db": round(float(inner_db), 2),
                },
            )

    return count, cases()
