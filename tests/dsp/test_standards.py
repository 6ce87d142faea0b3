"""The SII and the STI against their standards' worked examples, and against closed forms."""

import json

import numpy as np
import pytest

import earmeter
from earmeter_dsp import sii, sti
from scripts.studies.rooms import plain_tail
from tests import signals
from tests.signals import RATE, needs_data


def numbers(text):
    return np.array(text.split(), float)


@needs_data
def test_the_sii_of_the_standards_cases():
    cases = signals.table("tables/sii_cases_onethird.csv")
    assert len(cases) >= 8
    for case in cases:
        speech_db, noise_db, loss_db, importance = (
            numbers(case[name])
            for name in ("speech_db", "noise_db", "threshold_db_hl", "importance")
        )
        found = sii.index_of(
            speech_db, sii.audibility(speech_db[None], noise_db[None], loss_db), importance
        )
        assert found == pytest.approx(float(case["sii"]), abs=0.001), case["case"]


@needs_data
def test_the_sti_of_the_standards_example():
    rows = {row.pop("row"): [*row.values()] for row in signals.table("tables/sti_annex_m.csv")}
    transfer = np.array([rows[f"mtf_{n}"] for n in range(1, 15)], float).T
    levels = (np.array(rows[name], float) for name in ("speech_db", "noise_db"))
    assert sti.transmission_index(sti.with_levels(transfer, *levels)) == pytest.approx(
        0.76, abs=0.01
    )


@needs_data
def test_the_stis_weights_and_masking():
    for row in signals.table("tables/sti_checks.csv"):
        given = numbers(row["input"])
        if "two octaves" in row["check"]:
            found = sti.transmission_index(np.isin(sti.OCTAVES_HZ, given)[:, None] * np.ones(14))
        elif "uniform" in row["check"]:
            found = sti.transmission_index(np.full((7, 14), given[0]))
        else:
            found = sti.upward_masking_db(given)[0]
        assert found == pytest.approx(float(row["expected"]), abs=0.001), row


def sti_of_a_decay(rt60_s):
    transfer = 1 / np.hypot(1, 2 * np.pi * sti.MODULATION_HZ * rt60_s / 13.8)
    return sti.transmission_index(np.tile(transfer, (7, 1)))


@pytest.mark.parametrize("rt60_s", [0.4, 1.3, 3])
def test_a_response_and_a_reference_give_the_sti_of_schroeders_formula(rt60_s):
    tail, dry = plain_tail(rt60_s, np.random.default_rng(0), 2), signals.speech(8)
    assert earmeter.sti(tail.T, RATE).score == pytest.approx(sti_of_a_decay(rt60_s), abs=0.025)
    heard = np.column_stack([signals.convolved(dry, ear) for ear in tail])
    found = earmeter.intelligibility(heard, RATE, reference=dry).sti
    assert found == pytest.approx(sti_of_a_decay(rt60_s), abs=0.1)


def test_the_command_takes_levels_and_names_what_is_wrong(command, wav):
    path, speech = wav("click.wav", np.eye(1, RATE)[0]), "60,60,60,60,60,60,60"
    done = command("sti", path, "--speech", speech, "--noise", speech, "--format", "json")
    assert json.loads(done.stdout)["score"] == pytest.approx(0.5, abs=0.01)
    assert "7 octaves" in command("sti", path, "--speech", "60,60", status=2).stderr
    assert "silent" in command("sti", wav("none.wav", np.zeros(RATE)), status=1).stdout
