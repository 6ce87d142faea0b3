"""The stages that a chain can have. A new enhancer is a file and a line below."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

from earmeter.errors import InputError
from earmeter.settings.plugins import installed
from earmeter.weights import extender_weights
from earmeter_dsp.enhance.canceller import Canceller
from earmeter_dsp.enhance.equaliser import Equaliser, HighPass
from earmeter_dsp.enhance.extender import Extender
from earmeter_dsp.enhance.processor import Parameter, Processor
from earmeter_dsp.spectra import RATE_HZ

Values = Mapping[str, float]
"""By address, as in ``{"canceller.step": 0.1}``."""

BUILT_IN: dict[str, tuple[type[Processor], Callable[[int], Processor]]] = {
    "canceller": (Canceller, lambda _: Canceller()),
    "highpass": (HighPass, lambda _: HighPass()),
    "extender": (Extender, lambda source_rate: Extender(extender_weights(), source_rate)),
    "equaliser": (Equaliser, lambda _: Equaliser()),
}
"""In their usual order: each one's class, and how to make it for a source's sample rate."""

_SWITCH_WORDS = {"on": 1, "true": 1, "off": 0, "false": 0}


class Enhancers:
    """The stages of a chain, their parameters, and the values that those start from."""

    def __init__(
        self,
        chain: Mapping[str, Values],
        plugins: Mapping[str, type[Processor]],
        has_outer: bool,
    ) -> None:
        if taken := plugins.keys() & BUILT_IN.keys():
            raise InputError(f"{taken.pop()} is a built-in stage; rename the plug-in's class")
        self.kinds = {name: plugins.get(name) or _kind(name) for name in {**chain, **plugins}}
        self.parameters: dict[str, Parameter] = _parameters(self.kinds)
        given = dict(
            self.checked(f"{stage}.{name}", value)
            for stage, values in chain.items()
            for name, value in values.items()
        )
        self.kinds = {n: k for n, k in self.kinds.items() if has_outer or not k.needs_outer}
        self.follow_earpiece = has_outer and any(k.follows_earpiece for k in self.kinds.values())
        self.parameters = _parameters(self.kinds)
        self.need_full_band = any(kind.rate_hz > RATE_HZ for kind in self.kinds.values())
        self.values = {a: given.get(a, float(p.default)) for a, p in self.parameters.items()}

    def as_written(self, address: str, value: float) -> float | str:
        """For a preset or a table: a switch is true or false, and a choice is its name."""
        parameter = self.parameters[address]
        return bool(value) if parameter.scale == "switch" else parameter.as_read(value)

    def address(self, text: str) -> str:
        """A parameter's address, in any letter case."""
        if not isinstance(text, str):
            raise InputError(f"a parameter's address is text, not {text!r:.40}")
        known = {address.lower(): address for address in self.parameters}
        if text.lower() in known:
            return known[text.lower()]
        close = get_close_matches(text.lower()[:100], known, 1, 0.8)
        hint = f"did you mean '{close[0]}'?" if close else f"the chain has {', '.join(known)}"
        raise InputError(
            f"unknown parameter '{text:.100}'; {hint if known else 'there is no chain'}"
        )

    def checked(self, address: str, value: object) -> tuple[str, float]:
        address = self.address(address)
        try:
            if isinstance(value, str) and (choices := self.parameters[address].choices):
                names = [name.casefold() for name in choices]
                if value.casefold() not in names:
                    raise ValueError(f"{address} is {value!r:.40}; choose {', '.join(choices)}")
                value = names.index(value.casefold())
            elif isinstance(value, str):
                value = _SWITCH_WORDS.get(value.lower(), value)
            if not isinstance(value, Real):
                raise ValueError(f"{address} is {value!r:.40}, but must be a number")
            self.parameters[address].require(address, float(value))
        except (ValueError, OverflowError) as error:
            raise InputError(str(error)) from None
        return address, float(value)


def by_stage(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    stages: dict[str, dict[str, Any]] = {}
    for address, value in values.items():
        stage, _, name = address.partition(".")
        stages.setdefault(stage, {})[name] = value
    return stages


def _parameters(kinds: Mapping[str, type[Processor]]) -> dict[str, Parameter]:
    return {
        f"{stage}.{n}": p for stage, kind in kinds.items() for n, p in kind.parameters().items()
    }


def _kind(name: str) -> type[Processor]:
    kind = BUILT_IN[name][0] if name in BUILT_IN else installed(name)
    if kind and issubclass(kind, Processor):
        return kind
    raise InputError(
        f"unknown stage '{name}'; the stages are {', '.join(BUILT_IN)}, "
        "and a plug-in needs --plugin FILE"
    )
