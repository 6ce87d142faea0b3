"""A JACK client with four outputs: two earpieces, with a count of the frames in the fourth."""

import threading

import numpy as np

from tests import signals

PERIOD = 1 << 22  # exact in float32

if __name__ == "__main__":
    import sounddevice  # which connects to the server

    sound, position = signals.two_earpieces(15), 0

    def fill(out, frames, *_):
        global position
        places = np.arange(position, position := position + frames)
        block = sound.take(places, axis=0, mode="wrap")
        block[:, 3] = (places % PERIOD + 1) / (2 * PERIOD)
        out[:] = block.tobytes()

    with sounddevice.RawOutputStream(
        48000, device="system", channels=4, dtype="float32", callback=fill
    ):
        threading.Event().wait()
