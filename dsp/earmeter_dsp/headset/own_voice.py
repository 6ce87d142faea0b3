"""Whether the wearer is the one who speaks."""

from earmeter_dsp.core import Floats

_OCCLUSION_BANDS = slice(1, 4)  # Mel bands from 120 to 615 Hz


def wearer_speaks(inner_power: Floats, outer_power: Floats) -> bool:
    """Judge a hop of speech by its Mel-16 power (1, 16) at microphones of equal sensitivity.

    A sealed ear makes the low part of the wearer's voice louder inside than outside, and anyone
    else's quieter.
    """
    return bool(inner_power[:, _OCCLUSION_BANDS].sum() > 2 * outer_power[:, _OCCLUSION_BANDS].sum())
