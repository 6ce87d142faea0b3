"""What a measure is. One definition serves the live monitor, whole files and tuning."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from math import inf, isfinite
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmeter.errors import InputError
from earmeter.faults import in_words
from earmeter.measures.hops import Hops, Need
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.score import Score
from earmeter.weights import model_versions
from earmeter_dsp.activity import Activity
from earmeter_dsp.core import Doubles, Flags, Floats, hops
from earmeter_dsp.spectra import RATE_HZ
from earmeter_dsp.srmr.modulation import FRAME_HOPS

SPEECH, REFERENCE = "speech", "reference"
"""The role of whichever microphone is being scored, and that of the clean speech."""
LEAST_SPEECH_S = 1.0


class Measure:
    """Subclass this, and write `rows` and `score`. All else has a default.

    A measure does not know where its rows are kept. Three selectors choose them: `LastSeconds`
    live, `WholeRecording` for a file, and `Excerpt` in tuning. Each makes its own copy of the
    measure with `for_stream`, so a copy may keep state from one call of `rows` to the next.
    """

    name = ""
    """Its key in logs and on the command line. A plug-in's is the name of its class."""
    title = ""
    """What people call it."""
    about = ""
    """A sentence for the window, on what it means and what is typical."""
    unit, factor, decimals = "", 1.0, 2
    """The window shows a score times `factor`."""
    rests_on = ""
    """What the window says that a score is of, if not its last seconds of speech."""
    limits: tuple[float, float] = -inf, inf
    usual: tuple[float, float] = 0, 0
    """The range of its axis in the window. If that is empty, the axis follows the scores."""
    higher_is_better = True
    system_error = 0.0
    """How far apart it may put two systems that listeners would rate alike."""
    family = "plug-in"
    """The window has a panel for each family."""
    roles: tuple[str, ...] = (SPEECH,)
    """The channels that it takes, in the order in which `rows` gets them."""
    needs: Collection[Need] = "samples", "spectra"
    """The analyses that `rows` reads; see `Hops`."""
    live_needs: Collection[Need] = "speech", "activity"
    """Those of its first role that `activity` reads."""
    runs_live = can_compare = True
    """Whether it works on a stream, and whether it is a fair judge between two settings."""
    follows_gate = True
    """Whether the speech gate says which rows count. Otherwise `counted` does."""
    pauses_count = False
    """Whether a file's pauses are scored too, unless the gate is asked for."""
    first_hop = FRAME_HOPS - 1
    """Earlier rows reach back before the audio began, and never count."""
    networks: tuple[str, ...] = ()
    """Those of earmeter's own that its scores rest on."""
    hops_between_scores = 1
    """Live, a score that is dear to work out stands for so many hops, or until a pause."""
    log_columns: tuple[str, ...] = ()
    """More CSV columns: a score's ``low``, ``high`` or ``note``, or a field of its detail."""

    sample_rate = source_rate = RATE_HZ
    """Of the stream, and of the device or file before any resampling."""

    def prepare(self) -> None:
        """Make what a stream needs, such as filters or a model. The two rates are set."""

    def reset(self) -> None:
        """Forget the audio so far. This is called before the first rows, and after a gap."""

    def rows(self, *channels: Any) -> ArrayLike:
        """From the `Hops` of each role, one row of any fixed shape for each hop."""
        raise NotImplementedError

    def score(self, rows: Floats) -> Any:
        """A number for any set of rows, or an object that has one as its `score`."""
        raise NotImplementedError

    def counted(self, rows: Floats, *channels: Hops) -> Sequence[bool] | Flags:
        """Which of the newest rows count."""
        return channels[0].counted

    # What follows is for files and excerpts.

    @property
    def rows_in_a_hop(self) -> int:
        return 1

    def enough(self, rows: KeptRows) -> KeptRows:
        """The rows of a recording that are to be scored. Raises `InputError` if too few count."""
        if rows.flags is not None and len(rows) < hops(LEAST_SPEECH_S):
            raise InputError(f"the gate found less than {LEAST_SPEECH_S:g} s of speech")
        return rows

    def score_recording(self, rows: KeptRows) -> Any:
        """As `score`. A measure that overrides this need not hold a long file in memory."""
        return self.score(rows.array())

    def without_each_part(self, rows: Floats, parts: Sequence[slice]) -> Doubles:
        """The jackknife's scores: one with each part of the rows left out, or NaN for none."""
        rests = (np.delete(rows, part, 0) for part in parts)
        return np.array([self.value_of(self.score(r)) if len(r) else None for r in rests], float)

    # What follows is for the live monitor.

    def activity(self, counted: bool, *channels: Hops) -> Activity:
        """What the newest hop holds, which says why a score is held or absent."""
        return channels[0].activity

    def now(self, key: str, *channels: Hops) -> Score | None:
        """A measure that shows only the newest hop, and so has no window, returns its score."""
        return None

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        """The key and the title of each of its scores, the main one first."""
        return {key: f"{microphone} {self.title}"}

    def shown_as(self, end: str) -> Measure:
        """What gives the unit and the decimals of the further score whose key ends so."""
        return self

    def scores(self, score: Score) -> Sequence[Score]:
        """One for each of `titles`, from the score of the window."""
        return (score,)

    def logged(self, score: Score) -> Mapping[str, Mapping[str, object]]:
        """Further entries for a line of the JSON log."""
        return {}

    def log_cell(self, detail: Any, column: str) -> object:
        """The cell of one of its own `log_columns`."""
        return getattr(detail, column)

    def packed(self, detail: Any) -> NDArray[Any] | None:
        """What the window keeps of a score's detail for an hour, as one small array."""
        return None

    @property
    def models(self) -> str | None:
        """The versions of its `networks`."""
        return model_versions(*self.networks) if self.networks else None

    def text(self, value: float) -> str:
        return f"{value * self.factor:z.{self.decimals}f}"

    # What follows is called by the selectors, and is not to be overridden.

    def for_stream(self, sample_rate: int, source_rate: int = 0) -> Self:
        """A copy that is ready for the first rows of a stream."""
        made = copy(self)
        made.sample_rate, made.source_rate = sample_rate, source_rate or sample_rate
        try:
            made.prepare()
            made.reset()
        except Exception as error:
            raise self.failure(error) from error
        return made

    def checked_rows(self, channels: Sequence[Hops]) -> Floats:
        rows = np.asarray(self.rows(*channels), np.float32)
        if self.runs_live and (not rows.ndim or len(rows) != channels[0].count):
            raise ValueError(
                f"rows() must return one row for each hop, a shape of ({channels[0].count}, ...) "
                f"here, but returned rows of shape {rows.shape}"
            )
        return rows

    def value_of(self, result: Any) -> float | None:
        """The number in what `score` returned."""
        if (value := getattr(result, "score", result)) is None:
            return None
        if isinstance(value, np.ndarray) and value.ndim:
            raise ValueError(f"score() must return one number, not an array of shape {value.shape}")
        if not isfinite(value):
            raise ValueError(f"its score is {value}")
        return float(value)

    def failure(self, error: Exception) -> InputError:
        """An error in the measure's own code, in words for the user."""
        if isinstance(error, InputError):
            return error
        return InputError(f"{self.name} failed: {in_words(error)}")


class Placed(NamedTuple):
    """A measure on particular channels of a rig."""

    measure: Measure
    roles: tuple[str, ...]
    """The rig's role for each of the measure's own."""
