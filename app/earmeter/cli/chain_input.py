"""The recording and the rig of ``enhance`` and ``tune``."""

from pathlib import Path

from earmeter.cli.typed import parse_channels, parse_values
from earmeter.errors import InputError
from earmeter.offline.enhance import chain_rig
from earmeter.settings.plugins import load_plugins
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import recording_at
from earmeter.sources.recording import Recording, as_recorded, recorded_wiring


def open_with_chain(
    path: Path,
    tracks: list[Path] | None,
    preset: str | None,
    channels: str | None,
    plugins: list[str] | None,
    values: list[str] | None,
) -> tuple[AudioFile, Rig]:
    """A recording brings its own rig, unless a preset is named, and always its own roles."""
    audio, roles = AudioFile(path, *tracks or ()), parse_channels(channels)
    start: Rig | str = preset or "tuning"
    if recording_at(path) and not preset:
        recording = Recording(path)
        start, plugins = recording.usual_rig(load_plugins(plugins or ())), None
        start = load_rig(start, calibration={})
        if recording.advice:
            raise InputError(f"{path}: {recording.advice}, or name another --preset")
    if recorded_wiring(path):
        start = as_recorded(path, load_rig(start, plugins=plugins), roles)
        roles, plugins = start.channels, None
    return audio, chain_rig(start, roles, audio.channels, parse_values(values), plugins=plugins)
