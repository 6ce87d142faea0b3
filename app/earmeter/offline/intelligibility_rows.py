"""The rows of ``earmeter intelligibility``: one for each file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

from earmeter.audio import require_channel
from earmeter.errors import InputError, NothingToHearError
from earmeter.measures.intelligibility import BlindIntelligibility
from earmeter.offline.intelligibility import MOST_OFFSET, Estimate
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import namesake, recording_at, recording_of
from earmeter.sources.recording import Recording, as_recorded, speech_column
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

_STRETCH_S = 120


class IntelligibilityRows:
    """A stem or a reference is a file, or a folder that holds a namesake of each input."""

    def __init__(
        self,
        channels: Mapping[str, int] | None,
        settings: Mapping[str, Any],
        inputs: Sequence[Path],
        tracks: Sequence[Path],
        speech: Path | None,
        noise: Path | None,
        reference: Path | None,
        with_bands: bool,
    ) -> None:
        """`settings` are keys of a rig. They and the `channels` replace a recording's own."""
        rig = load_rig("binaural", channels, **settings)
        if rig.ears is None:
            raise InputError("--channels must name both ears, as in left=1,right=2")
        folders = [path for path in inputs if path.is_dir() and not recording_at(path)]
        if (folders or len(inputs) > 1) and any(p and p.is_file() for p in (speech, noise)):
            raise InputError("a stem belongs to one mixture: for several, give folders of stems")
        self._rig, self._folders, self._with_bands = rig, folders, with_bands
        self._channels, self._settings = channels, settings
        if tracks and (folders or len(inputs) > 1):
            raise InputError("--track belongs to one file, so name only that one")
        self._tracks, self._companions = (
            tracks,
            {"speech": speech, "noise": noise, "reference": reference},
        )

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
        for name in ("effective_snr_db", "spatial_release_db", "sii", "sti", "audibility"):
            row[name] = getattr(result, name)
        row["models"] = BlindIntelligibility().models
        if self._with_bands:
            row["band_snr_db"] = (
                None if result.band_snr_db is None else result.band_snr_db.round(2).tolist()
            )
        return row

    def _rig_for(self, path: Path) -> Rig:
        if not (folder := recording_of(path)):
            return self._rig
        own = Recording(folder).usual_rig()
        kept: dict[str, Any] = {
            name: getattr(own, name)
            for name in ("talker_deg", "audiogram", "protector", "at_eardrum", "intelligibility_at")
        }
        if not (self._settings.get("model") or self._settings.get("scale")):
            kept |= {"model": own.model, "scale": own.scale}
        rig = load_rig(load_rig("binaural", **kept), **self._settings)
        rig = as_recorded(path, rig, self._channels)
        return load_rig(
            rig, calibration=rig.calibration | (self._settings.get("calibration") or {})
        )

    def _estimate(self, path: Path) -> Intelligibility:
        """A long file goes stretch by stretch, so that memory does not grow with it."""
        file, rig = AudioFile(path, *self._tracks), self._rig_for(path)
        assert rig.ears
        columns = {
            role: require_channel(number, file.channels, f" for the role {role}")
            for role, number in rig.channels.items()
        }
        ears = [columns[role] for role in rig.ears]
        own_reference = [columns["reference"]] if "reference" in columns else []
        own_reference *= not any(self._companions.values())
        count = max(1, round(file.duration_s / _STRETCH_S))
        seconds = int(file.duration_s / count) + 1
        companions = [self._companion(file, n, ears, seconds, count) for n in self._companions]
        estimate, failures = Estimate(rig, whole=count == 1), []
        stretches = file.stretches(seconds, ears + own_reference)
        for audio, speech, noise, reference in zip(stretches, *companions, strict=False):
            reference = audio[:, 2] if reference is None and own_reference else reference
            try:
                estimate.add(audio[:, :2], file.sample_rate, speech, noise, reference)
            except NothingToHearError as error:
                failures.append(error)
        if not file.duration_s:
            raise InputError("the audio is empty")
        if len(failures) >= count:
            raise failures[0]
        return estimate.result()

    def _companion(
        self, mixture: AudioFile, name: str, ears: list[int], seconds: int, count: int
    ) -> Iterator[Floats | None]:
        if (given := self._companions[name]) is None:
            return repeat(None)
        given = namesake(mixture.path, self._folders, given)
        file = AudioFile(given)
        if name != "reference" and abs(file.duration_s - mixture.duration_s) > 0.001:
            raise InputError(
                f"the {name} lasts {file.duration_s:g} s and the audio {mixture.duration_s:g} s, "
                "but they must be as long as each other"
            )
        if not file.duration_s:
            raise InputError(f"the {name} is empty")
        if count > 1 and file.duration_s < mixture.duration_s - MOST_OFFSET / RATE_HZ:
            raise InputError(
                f"the reference lasts only {file.duration_s:g} s of the audio's "
                f"{mixture.duration_s:g} s; cut the audio, or pad the reference with silence"
            )
        # A stem with all the mixture's channels has its ears in the same places.
        columns = (
            ears
            if name != "reference" and file.channels == mixture.channels
            else range(file.channels)
        )
        if name == "reference" and recording_of(given):
            columns = [speech_column(given)]
        stretches = file.stretches(seconds if count > 1 else 2 * _STRETCH_S, columns)
        return (resampled(s.T, file.sample_rate, mixture.sample_rate).T for s in stretches)
