"""A stand-in for a device across the room: ``python device.py OUTPUT PORT``.

It plays a talker in noise, and takes off as much of the noise as OSC's ``/trim`` says: all of it
at 0.7. It knows nothing of the program that listens to it.
"""

import sys
import threading

import numpy as np
import sounddevice
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

from earmeter.sources import demo_sounds

BLOCK = 800

speech, noise = demo_sounds.talk("john"), 0.03 * demo_sounds.machine_noise()
settings = {"/trim": 0.0}
dispatcher = Dispatcher()
dispatcher.map("/trim", settings.__setitem__)
server = BlockingOSCUDPServer(("127.0.0.1", int(sys.argv[2])), dispatcher)
threading.Thread(target=server.serve_forever, daemon=True).start()

with sounddevice.RawOutputStream(16000, device=sys.argv[1], channels=1, dtype="float32") as out:
    for start in range(0, sys.maxsize, BLOCK):
        places, left = np.arange(start, start + BLOCK), settings["/trim"] - 0.7
        out.write(
            (speech.take(places, mode="wrap") + left * noise.take(places, mode="wrap")).tobytes()
        )
