"""What happens in the demo and in the tour, and what the captions say."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from earmeter_dsp.headset_simulator.headset import Situation


@dataclass(frozen=True)
class Step:
    seconds: int
    caption: str
    settings: Mapping[str, Any]
    chain: Mapping[str, float] = field(default_factory=dict)


def _worn(seconds: int, caption: str, *situation: float, **more: Any) -> Step:
    return Step(seconds, caption, asdict(Situation(*situation, **more)))  # type: ignore[arg-type]


def _heard(seconds: int, caption: str, noise_deg: float, snr_db: float, **more: Any) -> Step:
    usual = {"talker_deg": 0, "second": False, "second_deg": -120}
    return Step(seconds, caption, usual | {"noise_deg": noise_deg, "snr_db": snr_db} | more)


def _condition(step: Step, canceller: bool = False, extender: bool = False) -> Step:
    switches = {"canceller.on": canceller, "extender.on": extender, "highpass.on": extender}
    return replace(step, chain={address: float(on) for address, on in switches.items()})


CONDITIONS = {
    "Mouth": _condition(_worn(6, "A microphone at the mouth: the reference", 60, mouth=True)),
    "In-ear": _condition(_worn(7, "Inside the sealed ear the voice is boomy and dull", 60)),
    "Noisy": _condition(_worn(7, "Factory noise leaks past the earplug", -5)),
    "Denoised": _condition(_worn(7, "The canceller takes the leak off again", -5), True),
    "Extended": _condition(_worn(7, "The extender rebuilds the treble", -5), True, True),
}
"""The five of the SRMR-IEM paper."""

HEADSET = (
    _worn(6, "The wearer talks in a quiet room", 60),
    _worn(2, "A pause: the last scores are held", 60, talking=False),
    _worn(3, "Machines start. In the wearer's silence the seal is measured", 0, talking=False),
    _worn(6, "The outer microphone suffers; the earplug protects the inner one", 0),
    _worn(3, "The earplug slips", 0, 14, talking=False),
    _worn(5, "Now the noise leaks in", 0, 14),
    _worn(3, "Noise drowns the voice even inside the ear: the scores are blanked", -28, 25),
    _worn(3, "The noise dies down, and the earplug is pushed back in", 15, talking=False),
    _worn(5, "The wearer talks again", 15),
)
HEADSET_TOUR = (
    replace(
        CONDITIONS["Mouth"], caption="earmeter scores speech as it is spoken. First, at the mouth"
    ),
    CONDITIONS["In-ear"],
    _worn(
        3,
        "Machines start. While the wearer is silent, earmeter learns the earplug",
        -5,
        talking=False,
    ),
    CONDITIONS["Noisy"],
    CONDITIONS["Denoised"],
    CONDITIONS["Extended"],
    _worn(5, "The earplug slips, and the seal's alarm goes off", -5, 14, talking=False),
    _worn(7, "More noise gets in, but the canceller has followed the plug", -5, 14),
    _worn(3, "The earplug is pushed back in", -5, talking=False),
)
BINAURAL = (
    _heard(6, "A talker in front, in faint noise", 0, 15),
    _heard(8, "Louder noise, also from the front: neither ear is better", 0, -3),
    _heard(8, "The noise moves to the right: the head shields the left ear", 60, -3),
    _heard(8, "The noise moves to the left: now the right ear is better", -60, -3),
)
BINAURAL_TOUR = (
    _heard(6, "With a microphone at each ear, it estimates how much a listener understands", 0, 15),
    *BINAURAL[1:],
    _heard(
        8, "With noise on both sides, neither ear is shielded", -60, -3, second=True, second_deg=60
    ),
)
