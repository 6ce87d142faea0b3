"""Times every feature through every door, on one thread: ``python -m tests.benchmarks.run [PART]``.

SRMRpy, pyclarity and speechmos are used if they can be imported. Run it while the machine is idle.
docs/measurements.md says how to hold it to another processor's instructions.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import sys

from tests.benchmarks import commands, library, peers

PARTS = {
    "peers": peers.main,
    "functions": library.functions,
    "live": library.live,
    "commands": commands.each_command,
    "folder": commands.folder,
    "compiling": commands.compiling,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
