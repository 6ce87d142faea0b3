# /// script
# requires-python = ">=3.14"
# dependencies = ["h5py", "numpy", "soxr"]
# ///
"""Derive presets/demo/kemar.npz from Debian's libmysofa1. Run with `uv run scripts/make_kemar.py`.

The measurements are by Bill Gardner and Keith Martin, MIT Media Lab, 1994.
"""

from pathlib import Path

import h5py
import numpy as np
import soxr

RATE_HZ = 16000
SOFA = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"
OUT = Path(__file__).parents[1] / "presets" / "demo" / "kemar.npz"


def main() -> None:
    with h5py.File(SOFA) as sofa:
        azimuth_deg, elevation_deg, _ = sofa["SourcePosition"][:].T
        responses = sofa["Data.IR"][:][elevation_deg == 0]
        rate_hz = sofa["Data.SamplingRate"][0]
    taps = soxr.resample(responses.reshape(-1, responses.shape[2]).T, rate_hz, RATE_HZ).T
    np.savez_compressed(
        OUT,
        format=1,
        azimuths_deg=-azimuth_deg[elevation_deg == 0] % 360,  # SOFA counts to the left
        responses=(taps.reshape(len(responses), 2, -1) * rate_hz / RATE_HZ).astype(np.float32),
    )


if __name__ == "__main__":
    main()
