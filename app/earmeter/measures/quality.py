"""The reference-free quality score as a measure."""

from statistics import fmean

from earmeter.measures.hops import Hops
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter.weights import quality_weights
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.quality.score import QualityRows, window_quality
from earmeter_dsp.window import split_windows

QUALITY = "quality"
_LEAST_HOPS = hops(0.5)


class Quality(Measure):
    """Speech is scored in windows of about 4 s, as the network was trained, and gets their mean."""

    name = family = QUALITY
    title, unit, decimals = "Quality", "/100", 0
    limits = usual = 0, 100
    about = (
        "An estimate of how good the speech sounds. "
        "Clean speech is near 90, and real in-ear speech about 30."
    )
    system_error = 5.0  # docs/measurements.md says how it was found
    needs = "speech", "samples"

    def prepare(self) -> None:
        self._network = QualityRows(quality_weights())

    def reset(self) -> None:
        self._network.reset()

    def rows(self, channel: Hops) -> Floats:
        return self._network.push(channel.samples, channel.voice)

    def score(self, rows: Floats) -> float:
        return fmean(map(self._of_window, split_windows(rows)))

    def enough(self, rows: KeptRows) -> KeptRows:
        """Sound with no speech in it is scored whole, and scores low."""
        return rows if len(rows) >= _LEAST_HOPS else rows.only(None)

    def score_recording(self, rows: KeptRows) -> float:
        return fmean(map(self._of_window, rows.windows()))

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        return {key: f"{microphone} quality"}

    def _of_window(self, rows: Floats) -> float:
        return window_quality(quality_weights(), rows)
