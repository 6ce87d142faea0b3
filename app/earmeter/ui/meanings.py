"""How each kind of score is shown, what it means and what is typical."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Meaning:
    name: str
    sentence: str
    unit: str = ""
    factor: float = 1
    decimals: int = 2

    def text(self, value: float) -> str:
        return f"{value * self.factor:z.{self.decimals}f}"


MEANINGS = {
    "srmr-iem": Meaning(
        "SRMR-IEM",
        "Slow speech rhythms over faster distortion, weighted for a sealed ear. "
        "About 2 is clean in-ear speech and 1 is noise. It favours a dull sound.",
    ),
    "srmr-norm": Meaning(
        "SRMRnorm",
        "Slow speech rhythms over faster distortion. About 3 is clean speech, and 1 is noise.",
    ),
    "quality": Meaning(
        "Quality",
        "An estimate of how good the speech sounds. "
        "Clean speech is near 90, and real in-ear speech about 25.",
        "/100",
        decimals=0,
    ),
    "snr": Meaning(
        "In-ear SNR",
        "The wearer's voice over the noise that leaks in. Over 20 dB is comfortable.",
        "dB",
        decimals=0,
    ),
    "attenuation": Meaning(
        "Attenuation",
        "How much the earplug takes off outside sound. A good seal gives 20 to 35 dB. "
        "Uncalibrated, it is off by the difference between the microphones' gains.",
        "dB",
        decimals=0,
    ),
    "intelligibility": Meaning(
        "Intelligibility",
        "The share that a listener with normal hearing would understand, if it is loud enough. "
        "Over 90% is easy, and under 50% is hard work.",
        "%",
        100,
        0,
    ),
}
_OTHER = Meaning("SRMR", "Slow speech rhythms over faster distortion: higher is cleaner.")


def meaning_of(key: str) -> Meaning:
    return next((MEANINGS[part] for part in key.split(".") if part in MEANINGS), _OTHER)
