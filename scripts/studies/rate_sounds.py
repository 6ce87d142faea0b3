"""Rate what `check_chain` wrote with Distill-MOS, a predictor that was trained on listeners.

It needs only ``pip install distillmos soundfile``, so it can run in an environment of its own:
``python scripts/studies/rate_sounds.py FOLDER``.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import distillmos
import soundfile
import torch

_SIZE = 122_880  # samples: the 7.68 s that it was trained on
_MOST_TAKES = 6


def main(folder: Path) -> None:
    model = distillmos.ConvTransformerSQAModel().eval()
    ratings: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*.wav")):
        device, noise, name, number = path.stem.split(", ")
        if int(number) < _MOST_TAKES:
            sound = soundfile.read(path, dtype="float32")[0][-_SIZE:]
            with torch.no_grad():
                ratings[noise, device][name].append(float(model(torch.from_numpy(sound)[None])))
    for case, by_name in sorted(ratings.items()):
        print(*case, *(f"{name} {fmean(values):.2f}" for name, values in by_name.items()), sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
