"""The audio process: the only code that touches PortAudio.

In the window's process a callback would lose audio whenever the GIL was held, a dead sound server
could hang it, and the device list would never change. So this runs alone, and can be killed.

It answers a request with one line of JSON, and then captures or plays. It ends when its standard
input closes, so it never outlives its parent.
"""

import struct

LEAVING_S = 1.0
"""How long it may take to leave the sound system in good order, once it is told to end."""

HEADER = struct.Struct("<Id?")
"""Before each captured packet of float32: its bytes, its time of arrival, and any overflow flag."""
