from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from earmeter.cli.common import Force, say
from earmeter.cli.progress import progress
from earmeter.errors import InputError
from earmeter.outputs import require_new_folder

if TYPE_CHECKING:
    from earmeter.lab.simulate_headset import OtherSound

_Numbers = list[float] | None


def simulate(
    out: Annotated[Path, Argument(help="A new folder.")],
    scene: Annotated[Literal["binaural", "headset"], Option(case_sensitive=False)] = "binaural",
    speech: Annotated[
        list[Path] | None, Option(help="A file or folder.  [default: a demo sentence]")
    ] = None,
    noise: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A file, or speech-shaped, machine or babble.  [default: those three]",
        ),
    ] = None,
    speech_azimuth: Annotated[
        _Numbers, Option(metavar="DEG", help="[default: 0, ±45, ±90]")
    ] = None,
    noise_azimuth: Annotated[_Numbers, Option(metavar="DEG", help="[default: 0, ±45, ±90]")] = None,
    snr: Annotated[
        _Numbers, Option(metavar="DB", help="[default: -6, -12, -18; headset: -5]")
    ] = None,
    add_noise: Annotated[
        list[str] | None, Option(metavar="NAME@DEG@DB", help="A further noise in every mixture.")
    ] = None,
    sofa: Annotated[Path | None, Option(help="A head in place of KEMAR.")] = None,
    rt60: Annotated[float, Option(metavar="S", help="The room's reverberation time.")] = 0,
    seal_loss: Annotated[
        _Numbers, Option(metavar="DB", help="For a headset.  [default: 0]")
    ] = None,
    earpiece: Annotated[
        Literal["earplug", "deep-plug", "earbud", "sensor", "any"] | None,
        Option(case_sensitive=False, help="For a headset.  [default: earplug]"),
    ] = None,
    faults: Annotated[
        bool,
        Option(
            "--faults", help="Draw unmatched gains, offset, drift, clipping, gain control and hum."
        ),
    ] = False,
    bystander: Annotated[
        str | None, Option(metavar="FILE@DB", help="Another talker, re the wearer outside.")
    ] = None,
    playback: Annotated[
        str | None, Option(metavar="FILE@DB", help="The loudspeaker, re the wearer inside.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    force: Force = False,
) -> None:
    """Write simulated mixtures, stems and a manifest.

    Repeat an option for more values; every combination is made.

    The defaults are those of the two papers. Azimuth is positive
    to the right.
    """
    from earmeter.lab.data_set import write_set
    from earmeter.lab.simulate import PAPER_AZIMUTHS_DEG, PAPER_SNRS_DB, Simulation
    from earmeter.lab.simulate_headset import PAPER_SNR_DB, HeadsetSimulation
    from earmeter.sources import demo_sounds
    from earmeter.sources.folders import audio_files
    from earmeter.sources.sofa import read_sofa
    from earmeter.sources.sounds import read_noise, read_sound
    from earmeter.weights import kemar
    from earmeter_dsp.binaural.scene import Placement

    if scene == "headset" and (speech_azimuth or noise_azimuth or add_noise or sofa or rt60):
        raise InputError("azimuths, further noises, heads and rooms are for the binaural scene")
    if scene == "binaural" and (seal_loss or earpiece or faults or bystander or playback):
        raise InputError(
            "--seal-loss, --earpiece, --faults, --bystander and --playback need --scene headset"
        )
    background = []
    for text in add_noise or ():
        try:
            name, azimuth_deg, snr_db = text.rsplit("@", 2)
            placement = Placement(float(azimuth_deg), float(snr_db))
        except ValueError as error:
            raise InputError(
                f"cannot read '{text}' as NAME@DEG@DB, as in babble@90@5: {error}"
            ) from None
        background.append((read_noise(name), placement))
    speeches = {
        name: read_sound(Path(path))
        for name, path in _named(list(map(str, audio_files(speech or ()))))
    }
    speeches = speeches or {"demo": demo_sounds.sentences("cori")[0]}
    noises = {name: read_noise(path) for name, path in _named(noise or list(demo_sounds.NOISES))}
    if scene == "headset":
        others = _other_sound(bystander), _other_sound(playback)
        headsets = HeadsetSimulation(speeches, noises, earpiece or "earplug", faults, *others, seed)
        count, cases = headsets.cases(snr or [PAPER_SNR_DB], seal_loss or [0])
    else:
        head = read_sofa(sofa, say) if sofa else kemar()
        simulation = Simulation(speeches, noises, head, background, rt60, seed)
        conditions = simulation.grid(
            speech_azimuth or PAPER_AZIMUTHS_DEG,
            noise_azimuth or PAPER_AZIMUTHS_DEG,
            snr or PAPER_SNRS_DB,
        )
        count, cases = len(conditions), simulation.cases(conditions)
    require_new_folder(out, force)
    for _ in progress(write_set(out, cases, force), count, "Mixing"):
        pass
    say(f"wrote {count} mixtures, listed in {out / 'manifest.csv'}")


def _other_sound(text: str | None) -> OtherSound | None:
    from earmeter.sources.sounds import read_noise

    if text is None:
        return None
    name, _, level = text.rpartition("@")
    try:
        level_db = float(level)
    except ValueError:
        raise InputError(f"cannot read '{text}' as FILE@DB, as in talker.wav@-5") from None
    return read_noise(name), level_db


def _named(paths: list[str]) -> list[tuple[str, str]]:
    """Files go by their stems, unless two share one."""
    stems = [Path(path).stem for path in paths]
    return list(zip(stems if len(set(stems)) == len(stems) else paths, paths, strict=True))
