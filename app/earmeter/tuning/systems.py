"""The verdict on two systems, from their scored pairs of files."""

from collections.abc import Iterator, Sequence
from math import isfinite
from statistics import fmean
from typing import Any

from earmeter.errors import InputError
from earmeter.measures.measure import Measure
from earmeter.tuning.comparison import Pairs, compare_pairs
from earmeter.tuning.file_pairs import ScoredPair

Row = dict[str, Any]

_MOST_REGRESSIONS = 5


class SystemComparison:
    """B against A. The first measure gives the verdict, which the `opinions` may withhold."""

    def __init__(
        self, scored: Sequence[ScoredPair], measures: Sequence[Measure], opinions: Sequence[str]
    ) -> None:
        self.scored, self.measures = scored, measures
        first = measures[0].name
        if not self._pairs(first):
            raise InputError(f"{scored[0].pair.name} has no {first}: {scored[0].reasons[first]}")
        others = [self._pairs(name) for name in opinions if name != first and self._pairs(name)]
        self.comparisons = {
            m.name: compare_pairs(pairs, others if m.name == first else ())
            for m in measures
            if (pairs := self._pairs(m.name))
        }
        self.comparison = self.comparisons[first]

    def file_rows(self) -> Iterator[Row]:
        for one in self.scored:
            for measure in self.measures:
                a, b = one.assessments.get(measure.name, (None, None))
                yield {
                    "file": one.pair.name,
                    "metric": measure.name,
                    "a": a and a.score,
                    "b": b and b.score,
                    "difference": a and b and b.score - a.score,
                    "same_speech": a and b and a.speech == b.speech,
                    "reason": one.reasons.get(measure.name),
                    "models": measure.models,
                }

    def mean_rows(self) -> Iterator[Row]:
        for name, comparison in self.comparisons.items():
            pairs, (low, high) = self._pairs(name), comparison.interval
            yield {
                "metric": name,
                "files": len(pairs),
                "a": fmean(a.score for a, _ in pairs),
                "b": fmean(b.score for _, b in pairs),
                "difference": comparison.difference,
                "low": low if isfinite(low) else None,
                "high": high if isfinite(high) else None,
                "verdict": comparison.verdict,
            }

    def losses(self, measure: Measure) -> list[tuple[ScoredPair, float]]:
        """By how much B is worse than A in each pair, the worst first. A gain is negative."""
        sign = 1 if measure.higher_is_better else -1
        found = ((one, one.assessments.get(measure.name)) for one in self.scored)
        losses = [(one, sign * (both[0].score - both[1].score)) for one, both in found if both]
        return sorted(losses, key=lambda item: -item[1])

    def regressions(self) -> list[Row]:
        """The rows of the files in which B is furthest behind, by the first measure."""
        first = self.measures[0]
        rows = {row["file"]: row for row in self.file_rows() if row["metric"] == first.name}
        worst = self.losses(first)[:_MOST_REGRESSIONS]
        return [rows[one.pair.name] for one, loss in worst if loss > 0]

    def summary(self) -> Row:
        means = list(self.mean_rows())
        regressions = [row["file"] for row in self.regressions()]
        return means[0] | {"dissent": self.comparison.dissent, "worst": regressions, "means": means}

    @property
    def sentence(self) -> str:
        measure, comparison = self.measures[0], self.comparison
        (low, high), digits = comparison.interval, measure.decimals + 1
        change = f"{comparison.difference:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"
        return f"B against A: {comparison.words}. The mean {measure.name} changes by {change}."

    def _pairs(self, name: str) -> Pairs:
        return [one.assessments[name] for one in self.scored if name in one.assessments]
