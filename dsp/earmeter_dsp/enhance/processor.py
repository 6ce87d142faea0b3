"""What an enhancer is, and the one declaration of each of its parameters."""

from dataclasses import dataclass
from math import isfinite, log
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, overload

from earmeter_dsp.core import Floats, require_range
from earmeter_dsp.spectra import RATE_HZ

if TYPE_CHECKING:
    from earmeter_dsp.headset.earpiece import EarpieceAnalysis

Scale = Literal["linear", "log", "integer", "switch", "choice"]


@dataclass(frozen=True)
class Parameter:
    """Sliders, presets, OSC addresses and the optimiser's search space all come from this."""

    default: float
    least: float
    most: float
    unit: str = ""
    scale: Scale = "linear"
    about: str = ""
    choices: tuple[str, ...] = ()
    """The name of each value from 0 up, for a parameter that was made by `choice`."""

    @classmethod
    def choice(cls, default: str, *others: str, about: str = "") -> Any:
        """One of several names. The processor reads it as that text."""
        names = default, *others
        if len({str(name).casefold() for name in names}) < max(len(names), 2):
            raise ValueError("a choice needs two names or more, and all different")
        return cls(0, 0, len(others), "", "choice", about, tuple(map(str, names)))

    @property
    def in_steps(self) -> bool:
        """Whether it takes only whole numbers, and so never glides."""
        return self.scale in ("integer", "switch", "choice")

    def __post_init__(self) -> None:
        if self.scale not in get_args(Scale) or (self.scale == "choice") != bool(self.choices):
            raise ValueError(
                f"the scale is {self.scale!r}, but must be linear, log, integer or switch; "
                "a choice is made by Parameter.choice"
            )
        if self.in_steps and (self.least % 1 or self.most % 1):
            raise ValueError("an integer's range needs whole ends")
        if not (isfinite(self.most - self.least) and self.least < self.most):
            raise ValueError("a parameter needs a finite range, from least to most")
        if self.scale == "log" and self.least <= 0:
            raise ValueError("a log scale needs a range above zero")
        if self.scale == "switch" and (self.least, self.most) != (0, 1):
            raise ValueError("a switch runs from 0 to 1")
        self.require("the default", self.default)

    def require(self, name: str, value: float) -> None:
        require_range(name, value, self.least, self.most)
        if self.scale == "switch" and value not in (0, 1):
            raise ValueError(f"{name} is {value:g}, but must be 0 or 1")
        if self.in_steps and value % 1:
            raise ValueError(f"{name} is {value:g}, but must be a whole number")

    def as_read(self, value: float) -> float | str:
        """As the processor sees it: a choice is its name, and an integer is an `int`."""
        return self.choices[int(value)] if self.choices else int(value) if self.in_steps else value

    def share_of(self, value: float) -> float:
        """Where a value lies along the scale, from 0 to 1."""
        if self.scale == "log":
            return log(value / self.least) / log(self.most / self.least)
        return (value - self.least) / (self.most - self.least)

    def value_at(self, share: float) -> float:
        if self.scale == "log":
            value = float(self.least * (self.most / self.least) ** share)
        elif self.in_steps:  # each value gets an equal share of the scale
            value = self.least + int((self.most - self.least + 1) * share)
        else:
            value = self.least + (self.most - self.least) * share
        return min(max(value, self.least), self.most)

    @overload
    def __get__(self, instance: None, owner: Any) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: Any) -> float: ...
    def __get__(self, instance: object, owner: Any) -> Any:
        """On a processor it reads as its value: the default, until one is set."""
        return self if instance is None else self.as_read(self.default)


class Processor:
    """Subclass this, declare `Parameter`s as class attributes, and write `process`."""

    rate_hz: ClassVar[int] = RATE_HZ
    """The rate of what `process` gets and returns."""
    frame: ClassVar[int | None] = None
    """The samples in every call of `process`. None stands for any number."""
    delay: ClassVar[int] = 0
    """Samples at its own rate by which its output lags."""
    needs_outer: ClassVar[bool] = False
    """Whether it is left out of a rig that has no outer microphone. Otherwise it gets zeros."""
    smooths_itself: ClassVar[bool] = False
    """Otherwise a changed parameter glides to its value, over many short blocks."""
    follows_earpiece: ClassVar[bool] = False
    """Whether the chain is to line the microphones up, and to call `follow`."""

    on = Parameter(1, 0, 1, scale="switch", about="Whether this stage is heard")

    def follow(self, heard: EarpieceAnalysis) -> None:
        """What the earpiece's model heard in the samples that `process` gets next."""

    def process(self, inner: Floats, outer: Floats) -> Floats:
        """The next samples of both microphones, of any one length, to as many samples."""
        raise NotImplementedError

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        members = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        return {name: member for name, member in members.items() if isinstance(member, Parameter)}
