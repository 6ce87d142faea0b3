"""Train presets/models/dnn.npz and rf.npz, and repeat the paper's experiment with model labels."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from earmeter.lab import train as study
from earmeter.lab.fit import Design
from earmeter.lab.scatter import save_scatter
from earmeter.lab.simulate import PAPER_AZIMUTHS_DEG, PAPER_SNRS_DB, Simulation
from earmeter.settings.model_files import save_model
from earmeter.sinks.rows import print_table
from earmeter.weights import kemar
from earmeter_dsp.binaural.evidence import Evidence
from earmeter_dsp.binaural.listener import understood
from earmeter_dsp.core import Flags
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import noises
from scripts.studies.check_blind import WINDOW, Room, cases
from scripts.studies.corpus import DATA, ROOT, Split, corpus, read

LABELS = "model-labelled keywords"
SEED = 0


def _train(designs: list[Design], made: list[Evidence], held_out: Flags) -> list[study.Outcome]:
    scores = understood([case.effective_db[3] for case in made])
    return [study.train(design, made, scores, held_out, LABELS, SEED) for design in designs]


def _varied(split: Split, count: int, random: Generator) -> Iterator[Evidence]:
    rooms: tuple[Room, ...] = "none", "simulated"
    for masker, share in (("noise", 0.35), ("babble", 0.1), ("talker aside", 0.05)):
        for room in rooms:
            for case in cases(split, masker, room, round(share * count), random):
                gain = np.float32(
                    random.choice([1, 1, 1, 1, 3, 0.05])
                )  # also near silence and clean
                yield study.measure(case.speech.T, gain * case.noise.T)


def shipped() -> None:
    random = np.random.default_rng(SEED)
    used, tested = list(_varied("train", 3000, random)), list(_varied("test", 600, random))
    held_out = np.arange(len(used) + len(tested)) >= len(used)
    for outcome in _train(study.designs(("rf", "dnn"), (), ()), used + tested, held_out):
        save_model(outcome.model, ROOT / f"presets/models/{outcome.model.kind}.npz")
        print(f"{outcome.model.kind}: RMSE {outcome.rmse:.3f}, r {outcome.pearson:.3f}")


def as_in_the_paper() -> None:
    """One talker and KEMAR. Babble and a steady noise train; a machine is held out."""
    data, random = corpus("train"), np.random.default_rng(SEED)
    sounds = {
        "babble": noises.babble(data, 20 * RATE_HZ, random, 12),
        "steady": read(DATA / "noise/ambience/rain.ogg"),
        "helicopter": np.concatenate(corpus("test").noises["helicopter"]),
    }
    talker = max(corpus("test").talkers, key=len)
    excerpts = {str(n): talker[n * WINDOW : (n + 1) * WINDOW] for n in range(talker.size // WINDOW)}
    simulation = Simulation(excerpts, sounds, kemar())
    grid = simulation.grid(PAPER_AZIMUTHS_DEG, PAPER_AZIMUTHS_DEG, PAPER_SNRS_DB)
    made = [
        study.measure(*(stem.T for stem in next(simulation.stems(c, n))))
        for n, c in enumerate(grid)
    ]
    held_out = np.array([condition.noise == "helicopter" for condition in grid])
    outcomes = _train(study.designs((), (), ()), made, held_out)
    print(f"{np.sum(~held_out)} cases to train on, {held_out.sum()} to test")
    for figure in ("rmse", "pearson"):
        print_table(study.paper_table(outcomes, figure))
    drawn = [o for o in outcomes if o.design in (study.PAPER_BEST, ("lr", "critical", "mono"))]
    save_scatter(drawn, ROOT / "docs/images/mappings.png")


if __name__ == "__main__":
    shipped()
    as_in_the_paper()
