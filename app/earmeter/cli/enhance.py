from pathlib import Path
from typing import Annotated

from typer import Argument

from earmeter.cli.common import (
    ChainPreset,
    Channels,
    Force,
    Plugins,
    Settings,
    Tracks,
    say,
)
from earmeter.cli.progress import compilation_bar, progress
from earmeter.outputs import require_new


def enhance(
    source: Annotated[Path, Argument(metavar="IN", help="A file, or a recording.", readable=False)],
    out: Annotated[Path, Argument(help="A .wav, .flac, .aiff, .ogg or .mp3 file.", readable=False)],
    preset: ChainPreset = None,
    channels: Channels = None,
    track: Tracks = None,
    plugin: Plugins = None,
    values: Settings = None,
    force: Force = False,
) -> None:
    """Run the enhancers on a file, and write the in-ear channel."""
    from earmeter.cli.chain_input import open_with_chain
    from earmeter.offline.enhance import enhanced_pieces
    from earmeter.sinks.audio_file import write_audio

    audio, rig = open_with_chain(source, track, preset, channels, plugin, values)
    require_new(out, force)
    if len(rig.tuned) == 1:
        say("there is no outer microphone, so there is no canceller")
    rate = audio.sample_rate
    pieces = progress(audio.pieces(2 * rate), int(audio.duration_s / 2) + 1, "Enhancing")
    with compilation_bar(say):
        lowered_db = write_audio(out, enhanced_pieces(pieces, rate, rig, say), rate)
    if lowered_db:
        say(f"{out} was turned down by {lowered_db:.1f} dB, so that it does not clip")
