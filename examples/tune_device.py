"""Tunes another program by ear: ``python tune_device.py INPUT PORT [TRIM...]``."""

import sys

from pythonosc.udp_client import SimpleUDPClient

import earmeter

trims, results = [float(text) for text in sys.argv[3:]] or [0.1, 0.3, 0.5, 0.7, 0.9], {}
device = SimpleUDPClient("127.0.0.1", int(sys.argv[2]))
with device, earmeter.Live(sys.argv[1]) as live:
    for trim in trims:
        device.send_message("/trim", trim)
        results[trim] = live.measure("iem.quality", speech_s=5, settle_s=0.5)
        print(trim, results[trim])

best = max(results, key=lambda trim: results[trim].score)
print(
    f"best: {best}; against {trims[0]}:", earmeter.compare(results[trims[0]], results[best]).verdict
)
