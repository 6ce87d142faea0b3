"""The second opinions that check a verdict."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from earmeter.errors import InputError
from earmeter.measures.measure import SPEECH, Measure
from earmeter.settings.catalogue import load_measure

OPINIONS = "estoi", "distill-mos"


def installed_measures(names: Iterable[str], roles: Collection[str]) -> list[Measure]:
    """Those of the named measures whose extra is installed, and for which there are the `roles`."""
    found = []
    for name in names:
        with suppress(InputError):
            found.append(load_measure(name))
    return [measure for measure in found if set(measure.roles) <= {SPEECH, *roles}]


def second_opinions(roles: Collection[str], besides: Collection[str] = ()) -> list[Measure]:
    """Those at hand, other than the measures that are named in `besides`."""
    return installed_measures((name for name in OPINIONS if name not in besides), roles)
