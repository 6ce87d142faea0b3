"""Whether one score is better than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import fmean, stdev
from typing import Any, Literal

from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment, jackknife_reach, student_reach

Verdict = Literal["better", "worse", "cannot tell yet"]
Pairs = Sequence[tuple[Assessment, Assessment]]
"""A and B by one measure, on each of one or more pieces of speech."""

UNDECIDED: Verdict = "cannot tell yet"
_NEGLIGIBLE = 0.01  # of the score
_PASSAGES = 0.15  # of the score: passages differ by more than the seconds within one show
LEAST_PAIRS = 5  # with fewer, their own scatter says too little, and the seconds in each are used


@dataclass(frozen=True, slots=True)
class Comparison:
    difference: float
    """B less A."""
    interval: tuple[float, float]
    """It allows for how speech varies, and for how far the measure errs between systems."""
    same_speech: bool
    verdict: Verdict
    """Of B."""
    dissent: tuple[str, ...] = ()
    """The second opinions that clearly point the other way, and so withhold the verdict."""

    @property
    def words(self) -> str:
        """The verdict, and who disagrees."""
        ending = "s" * (len(self.dissent) == 1)
        why = f", as {' and '.join(self.dissent)} disagree{ending}" if self.dissent else ""
        return self.verdict + why


def _reach_of(a: Assessment, b: Assessment) -> float:
    if a.speech == b.speech:
        return jackknife_reach(b.without_each_part - a.without_each_part)
    own = (jackknife_reach(one.without_each_part) for one in (a, b))
    return hypot(*own, _PASSAGES * (a.score + b.score) / 2)


def compare_pairs(pairs: Pairs, opinions: Sequence[Pairs] = ()) -> Comparison:
    """Judge B against A by the mean difference. `opinions` are the same pairs by other measures."""
    first, differences = pairs[0][0], [b.score - a.score for a, b in pairs]
    difference, size = fmean(differences), fmean(abs(one.score) for pair in pairs for one in pair)
    if len(pairs) >= LEAST_PAIRS:
        by_speech = student_reach(stdev(differences) / sqrt(len(pairs)), len(pairs))
    else:
        by_speech = hypot(*(_reach_of(a, b) for a, b in pairs)) / len(pairs)
    reach, dissent = hypot(by_speech, first.system_error), tuple[str, ...]()
    verdict: Verdict = "better" if (difference > 0) == first.higher_is_better else "worse"
    if abs(difference) <= max(reach, _NEGLIGIBLE * size):
        verdict = UNDECIDED
    else:
        others = ((o[0][0].metric, compare_pairs(o).verdict) for o in opinions)
        dissent = tuple(name for name, theirs in others if theirs not in (verdict, UNDECIDED))
    return Comparison(
        difference,
        (difference - reach, difference + reach),
        all(a.speech == b.speech for a, b in pairs),
        UNDECIDED if dissent else verdict,
        dissent,
    )


def _assessment(given: Any) -> Assessment:
    if not isinstance(found := getattr(given, "assessment", given), Assessment):
        raise InputError(
            f"compare takes results of quality, srmr or Live.measure, not {given!r:.60}"
        )
    return found


def compare(a: Any, b: Any) -> Comparison:
    """Judge B against A.

    On the same excerpt the comparison is paired, and far sharper than on different speech.

    Args:
        a: A result of `quality`, `srmr` or `Live.measure`.
        b: Another, by the same measure.

    Returns:
        The `difference` of B less A, its 95% `interval`, and a `verdict` of B: ``better``,
        ``worse`` or ``cannot tell yet``.

    Raises:
        InputError: If the two are not such results, or are of different measures.
    """
    a, b = _assessment(a), _assessment(b)
    if a.metric != b.metric:
        raise InputError(f"{a.metric} cannot be compared with {b.metric}")
    return compare_pairs([(a, b)])
