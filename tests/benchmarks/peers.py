"""earmeter beside other people's code, in turns in one process."""

import contextlib
import io
from collections import defaultdict
from functools import partial
from importlib.util import find_spec

import numpy as np

import earmeter
from earmeter.settings.rig_files import load_rig
from earmeter.tuning.excerpt import Excerpt
from earmeter_dsp.core import hops
from tests import reference
from tests.benchmarks.library import live_cases, pushed
from tests.benchmarks.timing import headset, side_by_side, speech, stems
from tests.signals import RATE


def srmr_peers(x, rate):
    if not find_spec("srmrpy"):
        return {"the float64 reference (no SRMRpy)": partial(reference.srmr, x, rate, "srmr")}
    from srmrpy import srmr

    return {
        f"SRMRpy {name}": partial(srmr, x, rate, fast=fast)
        for name, fast in (("exact", False), ("approximate", True))
    }


def against(title, ours, peers):
    mine, *theirs = side_by_side(ours, *peers.values())
    ratios = (
        f"{t / mine:.3g} x {name} ({1000 * t:.0f} ms)"
        for name, t in zip(peers, theirs, strict=True)
    )
    print(f"{title}: {1000 * mine:.2f} ms", *ratios, sep="; ")


def srmr():
    for seconds in (10, 2):
        x = speech(seconds).astype(float)
        against(
            f"srmr, {seconds} s at 16 kHz",
            partial(earmeter.srmr, x, RATE, "srmr"),
            srmr_peers(x, RATE),
        )
    for rate in (48000, 44100):
        ours = partial(earmeter.srmr, speech(10, rate).astype(float), rate)
        against(
            f"srmr-iem, 10 s at {rate} Hz (peer at 8 kHz)",
            ours,
            srmr_peers(speech(10, 8000).astype(float), 8000),
        )
    loud = speech(20)
    calls = (
        partial(earmeter.srmr, x, RATE, "srmr") for x in (np.pad(loud[:RATE], (0, 19 * RATE)), loud)
    )
    print(
        f"silence after loud speech costs {np.divide(*side_by_side(*calls)):.2f} of what "
        "speech does"
    )


def live():
    """A session of a minute, against one exact score of as much audio at 16 kHz."""
    name, exact = next(iter(srmr_peers(speech(10).astype(float), RATE).items()))
    (alone,) = side_by_side(exact)  # among the sessions it can be half as slow again
    cases, steps = list(live_cases(60, 48000)), defaultdict(list)
    calls = (partial(pushed, p, x, 48000, 480, steps[t], **settings) for t, p, x, settings in cases)
    theirs, *ours = side_by_side(exact, *calls)
    theirs = min(theirs, alone)
    for (title, *_), mine in zip(cases, ours, strict=True):
        warm = steps[title][len(steps[title]) // 6 :]
        print(
            f"live, {title}: {mine / 60:.2%} of a core; {6 * theirs / mine:.1f} x {name}; "
            f"99.9% of steps take {1000 * np.quantile(warm, 0.999):.1f} ms"
        )


def others():
    voice, noise = stems(10)
    peers = {}
    if find_spec("clarity"):
        from clarity.evaluator.mbstoi import mbstoi

        def peer():
            with contextlib.redirect_stderr(io.StringIO()):
                mbstoi(*voice.T.astype(float), *(voice + noise).T.astype(float), RATE)

        peers = {"MBSTOI": peer}
    against(
        "intelligibility from stems, 10 s",
        partial(earmeter.intelligibility, None, RATE, voice, noise),
        peers,
    )
    x, peers = speech(10).clip(-1, 1), {}
    if find_spec("speechmos"):
        from speechmos import dnsmos

        peers = {"DNSMOS": partial(dnsmos.run, x, RATE)}
    against("quality, 10 s", partial(earmeter.quality, x, RATE), peers)


def tuning():
    audio = headset(10)
    name, exact = next(iter(srmr_peers(audio[:, 0].astype(float), RATE).items()))
    twenty = {f"twenty of {name}": lambda: [exact() for _ in range(20)]}
    against("200 trials on 10 s", partial(earmeter.tune, audio, RATE), twenty)
    rig, take = (
        load_rig("tuning"),
        Excerpt(dict(zip(("iem", "oem"), headset(20).T.copy(), strict=True)), RATE, hops(10)),
    )
    enhancers, measures = rig.enhancers, rig.measures_for("iem")
    against(
        "a loop of 10 s and its run-up, scored again",
        lambda: take.assess(measures, take.processed(enhancers, {})),
        {},
    )


def main():
    for part in (srmr, live, others, tuning):
        part()
