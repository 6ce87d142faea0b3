"""How far the words alone move a rolling SRMR score, and how well two microphones are matched."""

import numpy as np

import earmeter
from earmeter.offline import calibration
from earmeter.sinks.rows import print_table
from earmeter.sources import demo_sounds
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import hops
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import real_pairs

_WEARERS = 30


def spread_by_words(device: str) -> dict[str, object]:
    """The standard deviation of full windows' scores within a take, as a share of their mean."""
    shares: dict[str, list[float]] = {"srmr-iem": [], "srmr-norm": []}
    for take in real_pairs.takes(device, 40):
        readings = earmeter.Monitor("headset", RATE_HZ, device=False).push(take.T)
        for name, found in shares.items():
            scores = (reading[f"iem.{name}"] for reading in readings)
            values = np.array([s.value for s in scores if s.fill == 1 and not s.reason], float)
            if len(values) > hops(4):
                found += (values / values.mean()).tolist()
    return {"device": device} | {k: float(np.std(v)) if v else None for k, v in shares.items()}


def matching_error_db(wearer: int) -> float:
    """Of the out-of-ear step on a simulated earplug whose inner microphone is 20 dB off."""
    source = HeadsetSource(demo_sounds.talk("john"), [demo_sounds.machine_noise(wearer)], wearer)
    source.steer(snr_db=0, talking=False, seal_loss_db=60)
    gain_db = 20 * (-1) ** wearer
    sound = source.stems(calibration.NOISE_S * RATE_HZ).mixture * [10 ** (gain_db / 20), 1]
    return float(calibration.by_matching(sound.astype(np.float32), RATE_HZ) + gain_db)


def main() -> None:
    print_table([spread_by_words(device) for device in real_pairs.TRAINABLE])
    errors_db = np.abs([matching_error_db(wearer) for wearer in range(_WEARERS)])
    print(
        f"matching errs by {errors_db.mean():.2f} dB on average, and {errors_db.max():.2f} at most"
    )


if __name__ == "__main__":
    main()
