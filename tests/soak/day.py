"""Twenty-four hours of a headset through `Monitor`, at 44.1 kHz, where a hop is no whole number."""

import numpy as np
import pytest
import soxr

import earmeter
from tests import signals
from tests.soak.status import status

RATE, TURN_S = 44100, 32  # 500 hops


def main(patch, folder):
    turn = soxr.resample(signals.noisy_headset(TURN_S - 2), signals.RATE, RATE)
    monitor, count, sizes, scores = earmeter.Monitor("tuning", RATE), 0, [], []
    for number in range(24 * 3600 // TURN_S):
        audio = turn.copy()
        if number % 100 == 50:
            audio[5 * RATE] = np.nan if number % 200 == 50 else 1e8
        readings = monitor.push(audio)
        count += len(readings)
        sizes.append(status("VmRSS") // 1024)
        scores.append(readings[-1].scores)
    (last,) = monitor.finish()
    # The extender's noise differs from turn to turn, so its scores are compared as means.
    start, end = (
        {key: np.mean([s[key] for s in part]) for key in scores[0]}
        for part in (scores[5:45], scores[-40:])
    )
    for means, one in ((start, scores[10]), (end, scores[-1])):
        means.update((key, value) for key, value in one.items() if not key.startswith("enhanced"))
    worst = max(abs(end[key] / value - 1) for key, value in start.items())
    print(
        f"day: {count + 1} readings to {last.time_s} s; {sizes[10]} MB after 6 minutes and "
        f"{sizes[-1]} MB at the end; scores differ by {worst:.4%} at most"
    )
    assert (count + 1, last.time_s) == (1_350_000, 86400)
    assert sizes[-1] <= sizes[10] + 2
    assert end == pytest.approx(start, rel=0.01)
