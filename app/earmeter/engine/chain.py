"""Makes a running chain from a rig's enhancers."""

from functools import partial

from earmeter.engine.deadline import Deadline
from earmeter.errors import InputError
from earmeter.faults import in_words
from earmeter.settings.enhancers import BUILT_IN, Enhancers, Values, by_stage
from earmeter.weights import talker_weights
from earmeter_dsp.enhance.chain import Chain, Stage


def new_chain(
    enhancers: Enhancers, source_rate: int, values: Values | None = None, live: bool = False
) -> Chain:
    """`values` replace the enhancers' own. If it is `live`, a plug-in has to keep up."""
    stages = {}
    for name, own in by_stage({**enhancers.values, **(values or {})}).items():
        kind = enhancers.kinds[name]
        if name in BUILT_IN:
            stages[name] = Stage(kind, partial(BUILT_IN[name][1], source_rate), own)
        else:
            stages[name] = Stage(kind, kind, own, Deadline() if live else None, in_words)
    return Chain(stages, talker_weights() if enhancers.follow_earpiece else None, live, source_rate)


def require_no_fault(chain: Chain) -> None:
    """Off line a fault is an error, as a file without that stage would pass for the real thing."""
    for name, why in chain.faults.items():
        raise InputError(f"{name} failed: {why}")
