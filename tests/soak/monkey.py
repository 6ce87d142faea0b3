"""Half an hour of random clicks, keys and drags. Each run opens as the last one was left."""

import time
from itertools import count

from tests.ui import monkey

MINUTES = 30


def main(patch, folder):
    end = time.monotonic() + 60 * MINUTES
    for seed in count(1):
        arrangements, _ = monkey.run(folder, seed, actions=1500).split()
        print(f"Seed {seed}: 1,500 actions and {arrangements} arrangements", flush=True)
        if time.monotonic() > end:
            break
