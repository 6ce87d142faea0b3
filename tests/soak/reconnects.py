"""Fifty cycles of killing, freezing and restarting the sound server."""

import os
import time

from tests import sound_card
from tests.signals import wait_for
from tests.soak.status import status
from tests.sources.test_misbehaving import in_gap, monitoring


def main(patch, folder):
    noticed_s, back_s, sizes = [], [], []
    ways = [("kill", "start"), ("freeze", "thaw"), ("freeze", "kill", "start")]
    with sound_card.pulse(patch) as server, monitoring() as readings:
        for cycle in range(50):
            lose, *mend = ways[cycle % len(ways)]
            for steps, times_s in (([lose], noticed_s), (mend, back_s)):
                began = time.monotonic()
                for step in steps:
                    getattr(server, step)()
                wait_for(lambda lost=times_s is noticed_s: in_gap(readings) == lost)
                times_s.append(time.monotonic() - began)
                time.sleep(0.5 + cycle % 4 / 3)
            del readings[:-1]
            helpers, files = sound_card.audio_processes(), os.listdir("/proc/self/fd")  # noqa: PTH208
            sizes.append((status("Threads"), len(helpers), len(files), status("VmRSS") // 1024))
    print(
        f"reconnects: a gap after {max(noticed_s):.2f} s at most, and back after "
        f"{max(back_s):.1f} s; "
        f"threads, processes, open files and MB: {sizes[4]} after 5 cycles, {sizes[-1]} after 50"
    )
    assert max(noticed_s) <= 1
    assert sizes[-1][:3] == sizes[4][:3]
    assert sizes[-1][3] <= sizes[4][3] + 2
