"""One simulated recording, for the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import as_columns, checked_rate
from earmeter.errors import InputError
from earmeter.lab.simulate import Simulation
from earmeter.lab.simulate_headset import HeadsetSimulation
from earmeter.sources.sofa import read_sofa
from earmeter.sources.sounds import checked_sound, read_noise
from earmeter.weights import kemar
from earmeter_dsp.core import Floats
from earmeter_dsp.headset_simulator.acoustics import Kind
from earmeter_dsp.spectra import RATE_HZ


@dataclass(frozen=True, eq=False, slots=True)
class Simulated:
    """The sounds have shape (samples, 2): left and right, or the inner and the outer microphone."""

    mixture: Floats = field(repr=False)
    speech: Floats = field(repr=False)
    noise: Floats = field(repr=False)
    facts: Mapping[str, Any]
    """What the command would write in its manifest."""
    sample_rate: int = RATE_HZ


def simulate(
    speech: ArrayLike,
    sample_rate: int,
    noise: ArrayLike | str = "speech-shaped",
    snr_db: float = 0.0,
    *,
    scene: Literal["binaural", "headset"] = "binaural",
    speech_deg: float = 0.0,
    noise_deg: float = 0.0,
    rt60_s: float = 0.0,
    sofa: str | PathLike[str] | None = None,
    earpiece: Kind = "earplug",
    seal_loss_db: float = 0.0,
    faults: bool = False,
    seed: int = 0,
) -> Simulated:
    """Simulate one recording and its stems at 16 kHz, as ``earmeter simulate`` does.

    Args:
        speech: One channel, shape (samples,).
        sample_rate: In hertz, of the speech and the noise.
        noise: One channel, a file, or ``speech-shaped``, ``machine`` or ``babble``.
        snr_db: At the sources, or for a headset at its outer microphone.
        scene: Two ears, or an earpiece's two microphones. A headset starts with 2 s of noise.
        speech_deg: The talker's azimuth around the two ears; positive is to the right.
        noise_deg: That of the noise.
        rt60_s: The reverberation time of their room.
        sofa: A head in place of KEMAR.
        earpiece: A headset's: ``earplug``, ``deep-plug``, ``earbud``, ``sensor`` or ``any``.
        seal_loss_db: What its fit has lost.
        faults: Whether to draw unmatched gains, an offset, drift, clipping, gain control and hum.
        seed: The same seed gives the same recording.

    Returns:
        The `mixture`, the stems `speech` and `noise`, and the `facts` of the scene.

    Raises:
        InputError: If a sound is silent or too short, or a setting cannot be simulated.
    """
    rate = checked_rate(sample_rate)
    speeches = {"speech": _one_channel(speech, rate, "speech")}
    noises = (
        {noise: read_noise(noise)}
        if isinstance(noise, str)
        else {"noise": _one_channel(noise, rate, "noise")}
    )
    if scene == "binaural" and not (seal_loss_db or faults or earpiece != "earplug"):
        head = read_sofa(Path(sofa), warn) if sofa else kemar()
        ears = Simulation(speeches, noises, head, (), rt60_s, seed)
        cases = ears.cases(ears.grid([speech_deg], [noise_deg], [snr_db]))
    elif scene == "headset" and not (speech_deg or noise_deg or rt60_s or sofa):
        if earpiece not in get_args(Kind):
            raise InputError(
                f"earpiece is {earpiece!r:.40}, and may be {', '.join(get_args(Kind))}"
            )
        headset = HeadsetSimulation(speeches, noises, earpiece, faults, None, None, seed)
        cases = headset.cases([snr_db], [seal_loss_db])[1]
    else:
        raise InputError(
            "scene is binaural, which takes azimuths, a room and a head, "
            "or headset, which takes an earpiece, a loss of seal and faults"
        )
    pieces, facts = next(cases)
    kept = list(pieces)
    mixture, wanted, unwanted = (
        np.concatenate([piece[name] for piece in kept]) for name in ("mixture", "speech", "noise")
    )
    return Simulated(mixture, wanted, unwanted, facts)


def _one_channel(sound: ArrayLike, rate: int, name: str) -> Floats:
    if (samples := as_columns(sound)).shape[1] != 1:
        raise InputError(f"the {name} has shape {samples.shape}, but must be one channel")
    return checked_sound(samples[:, 0], rate, f"the {name}")
