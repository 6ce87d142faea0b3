"""The rows of ``earmeter intelligibility``: one for each file."""

from collections.abc import Sequence
from pathlib import Path

from earmeter.audio import require_channel
from earmeter.engine.rig import Rig
from earmeter.errors import InputError
from earmeter.offline.intelligibility import intelligibility
from earmeter.sources.file import AudioFile
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.core import Floats


class IntelligibilityRows:
    """A stem or a reference is a file, or a folder that holds a namesake of each input."""

    def __init__(
        self,
        rig: Rig,
        inputs: Sequence[Path],
        speech: Path | None,
        noise: Path | None,
        reference: Path | None,
        with_bands: bool,
    ) -> None:
        if rig.ears is None:
            raise InputError("--channels must name both ears, as in left=1,right=2")
        if (speech or noise) and (reference or "reference" in rig.channels):
            raise InputError("give the speech and noise stems or a reference, not both")
        folders = [path for path in inputs if path.is_dir()]
        if (folders or len(inputs) > 1) and any(p and p.is_file() for p in (speech, noise)):
            raise InputError("a stem belongs to one mixture: for several, give folders of stems")
        self._rig, self._ears, self._folders, self._with_bands = rig, rig.ears, folders, with_bands
        self._speech, self._noise, self._reference = speech, noise, reference

    def __call__(self, path: Path) -> list[dict[str, object]]:
        try:
            result = self._estimate(path)
        except InputError as error:
            row = self._row(path, Intelligibility("blind", "", ""))
            return [
                dict.fromkeys(row)
                | {"file": str(path), "reason": str(error).removeprefix(f"{path}: ")}
            ]
        return [self._row(path, result)]

    def _row(self, path: Path, result: Intelligibility) -> dict[str, object]:
        low, high = result.interval or (None, None)
        row: dict[str, object] = {
            "file": str(path),
            "score": result.score,
            "low": low,
            "high": high,
        }
        for name in ("left", "right", "better_ear", "source", "mapping", "scale", "note", "reason"):
            row[name] = getattr(result, name)
        if self._with_bands:
            row["band_snr_db"] = (
                None if result.band_snr_db is None else result.band_snr_db.round(2).tolist()
            )
        return row

    def _estimate(self, path: Path) -> Intelligibility:
        file = AudioFile(path)
        audio, rig = file.whole(), self._rig
        columns = {
            role: require_channel(number, file.channels, f" for the role {role}")
            for role, number in rig.channels.items()
        }
        ears = [columns[role] for role in self._ears]
        speech, noise, reference = (
            self._companion(file, given) for given in (self._speech, self._noise, self._reference)
        )
        if reference is None and "reference" in columns:
            reference = audio[:, columns["reference"]]
        # A stem with all the mixture's channels has its ears in the same places.
        speech, noise = (
            s[:, ears] if s is not None and s.shape[1] == file.channels else s
            for s in (speech, noise)
        )
        return intelligibility(
            audio[:, ears], file.sample_rate, speech, noise, reference,
            model=rig.model or "listener", scale=rig.scale, talker_deg=rig.talker_deg,
        )  # fmt: skip

    def _companion(self, mixture: AudioFile, given: Path | None) -> Floats | None:
        if given is None:
            return None
        if given.is_dir():
            within = next(
                (f for f in self._folders if mixture.path.is_relative_to(f)), mixture.path.parent
            )
            given /= mixture.path.relative_to(within)
        file = AudioFile(given)
        return file.whole(mixture.sample_rate)
