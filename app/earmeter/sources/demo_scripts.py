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
    focus: tuple[str, ...] = ()
    """The titles of the panels that the caption speaks of."""
    condition: str = ""


_SCORES, _SEAL = ("SRMR", "Quality and fit"), ("Quality and fit", "Earpiece")
_SIDE_BY_SIDE, _EARS = ("Conditions", "Signal"), ("Binaural demo", "Intelligibility")
_NOISY_DB = -5  # outside, as in the SRMR-IEM paper's recordings
_TALK_S = 6  # long enough to fill a score's window with the words of one step


def _worn(seconds: int, caption: str, focus: tuple[str, ...], *how: float, **more: Any) -> Step:
    return Step(seconds, caption, asdict(Situation(*how, **more)), focus=focus)  # type: ignore[arg-type]


def _heard(seconds: int, caption: str, noise_deg: float, snr_db: float, **more: Any) -> Step:
    usual = {"talker_deg": 0, "second": False, "second_deg": -120}
    settings = usual | {"noise_deg": noise_deg, "snr_db": snr_db} | more
    return Step(seconds, caption, settings, focus=_EARS)


def _condition(name: str, caption: str, snr_db: float, stages: int = 0) -> Step:
    on = {"canceller.on": stages > 0, "extender.on": stages > 1, "highpass.on": stages > 1}
    step = _worn(_TALK_S, caption, _SIDE_BY_SIDE, snr_db, mouth=name == "Mouth")
    return replace(step, chain={address: float(v) for address, v in on.items()}, condition=name)


CONDITIONS = {
    step.condition: step
    for step in (
        _condition("Mouth", "A microphone at the mouth: quality is high", 60),
        _condition("In-ear", "Inside the sealed ear the voice is dull, and quality falls", 60),
        _condition("Noisy", "Factory noise leaks past the earplug: both scores fall", _NOISY_DB),
        _condition("Denoised", "The canceller takes much of it off: both recover", _NOISY_DB, 1),
        _condition(
            "Extended",
            "The extender rebuilds the treble, which SRMR-IEM holds against it",
            _NOISY_DB,
            2,
        ),
    )
}
"""The five of the SRMR-IEM paper."""

HEADSET = (
    _worn(_TALK_S, "The wearer talks in a quiet room", _SCORES, 60),
    _worn(2, "A pause: the last scores stay, in grey", _SCORES, 60, talking=False),
    _worn(
        3, "Machines start. In the wearer's silence the seal is measured", _SEAL, 0, talking=False
    ),
    _worn(_TALK_S, "The same words: the outer microphone suffers more than the inner", _SCORES, 0),
    _worn(3, "The earplug slips, and the attenuation falls", _SEAL, 0, 14, talking=False),
    _worn(_TALK_S, "Now the noise leaks in, and the in-ear scores fall", _SCORES, 0, 14),
    _worn(
        3, "Noise drowns the voice even inside the ear: the scores are blanked", _SCORES, -24, 14
    ),
    _worn(4, "The noise dies down, and the earplug is pushed back in", _SEAL, 15, talking=False),
    _worn(_TALK_S, "The wearer talks again, and the scores recover", _SCORES, 15),
)
HEADSET_TOUR = (
    replace(
        CONDITIONS["Mouth"], caption="The same words, five ways. At the mouth, quality is high"
    ),
    CONDITIONS["In-ear"],
    _worn(
        3,
        "Machines start. In the wearer's silence the seal is measured",
        _SEAL,
        _NOISY_DB,
        talking=False,
    ),
    CONDITIONS["Noisy"],
    CONDITIONS["Denoised"],
    CONDITIONS["Extended"],
    _worn(
        5, "The earplug slips, and the seal's alarm goes off", _SEAL, _NOISY_DB, 14, talking=False
    ),
    _worn(_TALK_S, "More noise gets in, but the chain still raises quality", _SEAL, _NOISY_DB, 14),
    _worn(4, "The earplug is pushed back in, and the alarm ends", _SEAL, _NOISY_DB, talking=False),
)
BINAURAL = (
    _heard(6, "A talker in front, in faint noise: nearly all is understood", 0, 15),
    _heard(8, "Louder noise, also from the front: neither ear is better", 0, -3),
    _heard(8, "The noise moves to the right: the head shields the left ear", 60, -3),
    _heard(8, "The noise moves to the left: now the right ear is better", -60, -3),
)
BINAURAL_TOUR = (
    _heard(6, "With a microphone at each ear, it estimates how much a listener understands", 0, 15),
    *BINAURAL[1:],
    _heard(
        8, "With noise on both sides, neither ear is shielded", -60, 0, second=True, second_deg=60
    ),
)
