"""OSC and LSL, on loopback."""

import json
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

import earmeter
from earmeter.engine.block import Block
from earmeter.engine.reading import Reading
from earmeter.engine.session import Session
from earmeter.plan import Outlets
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.lsl import LslOut
from earmeter.sources.choice import Choice
from earmeter.sources.clock_check import ClockCheck
from earmeter.sources.file import AudioFile
from earmeter.sources.osc import endpoint
from tests import signals, sound_card

BUNDLE = b"#bundle\0" + (1).to_bytes(8, "big")


def message(path, *values):
    return build_msg(f"/earmeter/{path}", list(values)).dgram


@contextmanager
def listening(source, port, hurry_s=0):
    session, readings = Session(source, load_rig("tuning")), []
    session.prepare()
    session.hurry_until_s = hurry_s
    Outlets(osc_in=endpoint(str(port))).connect(session)
    thread = threading.Thread(target=lambda: readings.extend(session.readings()))
    thread.start()
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            signals.wait_for(lambda: readings and not session.hurrying)
            yield session, readings, lambda packet: sender.sendto(packet, ("127.0.0.1", port))
    finally:
        session.stopped.set()
        thread.join()


def events(readings):
    return [(e.kind, e.name, e.value) for reading in list(readings) for e in reading.events]


def test_parameters_markers_and_snapshots_come_in(wav, port):
    source = AudioFile(wav("a.wav", signals.noisy_headset(30)))
    with listening(source, port, 8) as (session, readings, send):
        inner = message("set/canceller/step", 0.001)
        send(BUNDLE + struct.pack(">i", len(inner)) + inner)
        for packet in (
            message("set/extender/on", False),
            message("marker", "=x\x1b"),
            message("snapshot", "A"),
        ):
            send(packet)
        signals.wait_for(lambda: len(events(readings)) == 4)
    assert events(readings) == [
        ("set", "canceller.step", 0.001),
        ("set", "extender.on", 0),
        ("marker", "=x\\x1b", None),
        ("snapshot", "A", pytest.approx(60, abs=40)),
    ]
    assert session.monitor.values["canceller.step"] == 0.001


def test_markers_come_as_pd_and_max_send_them(wav, port):
    with listening(AudioFile(wav("a.wav", signals.noisy_headset(30))), port) as (_, readings, send):
        for atoms in ((3.0,), ("plug", "B", 0.1), ()):
            send(message("marker", *atoms))
        send(b"/earmeter/marker\0\0\0\0")  # with no type tags at all
        signals.wait_for(lambda: len(events(readings)) == 4)
    assert [name for _, name, _ in events(readings)] == ["3", "plug B 0.1", "Marker", "Marker"]


def test_lsl_stamps_a_reading_with_the_time_of_its_capture_however_late_it_is_pushed():
    import pylsl

    outlet, pushed = LslOut({}, 16000, network=False), []
    outlet._outlets = [SimpleNamespace(push_sample=lambda _, stamp_s: pushed.append(stamp_s))] * 2
    clock, start_s, lsl_start_s = (
        ClockCheck(16000),
        time.perf_counter() - 5,
        pylsl.local_clock() - 5,
    )
    for number, late_s in enumerate((0.001, 0.04, 0.2, 0.01), 1):
        clock.lost(1024, start_s + 0.064 * number + late_s, False)
        outlet.block(Block(np.zeros((1024, 1), np.float32), captured_s=clock.captured_s))
        outlet.reading(Reading(0.064 * number, (), (), 0, ()))
    np.testing.assert_allclose(np.array(pushed) - lsl_start_s, 0.064 * np.arange(1, 5), atol=0.03)


def test_bad_and_flooding_packets_change_nothing_and_lose_no_audio(pulse, port, caplog):
    random, good = np.random.default_rng(0), message("set/extender/gain_db", -3.0)
    bad = [
        *(
            message("set/extender/gain_db", v)
            for v in (99.0, float("nan"), float("inf"), "loud", b"x")
        ),
        *(message(path, 1.0) for path in ("set/extender/volume", "set/*/on", "set", "quit")),
        message("set/extender/gain_db"),
        message("set/extender/gain_db", 1.0, 2.0),
        message("marker", "x" * 1000),
        BUNDLE + struct.pack(">i", -4) + good,
        BUNDLE + struct.pack(">i", 999) + good,
        good.replace(b",f", b",Z"),
        *(good[:size] for size in range(0, len(good) - 3, 4)),
        *(random.bytes(size) for size in (1, 16, 60000)),
    ]
    with listening(Choice("device", "headset").open(), port) as (session, readings, send):
        for packet in bad:
            send(packet)
            time.sleep(0.005)
        signals.wait_for(lambda: "OSC ignored" in "".join(readings[-1].warnings))
        flood = (
            "import socket, sys, time\ns, end = socket.socket(type=socket.SOCK_DGRAM), "
            "time.time() + 2\n"
            f"while time.time() < end: s.sendto({good!r}, ('127.0.0.1', {port}))"
        )
        subprocess.run([sys.executable, "-c", flood], check=True)
        assert "flood" in "".join(readings[-1].warnings)
        signals.wait_for(
            lambda: send(message("marker", "calm")) and time.sleep(0.3) is None and events(readings)
        )
    assert {kind for kind, *_ in events(readings)} == {"marker"}
    assert session.monitor.values == session.monitor.enhancers.values
    assert readings[-1].dropouts == 0
    assert not caplog.records


def test_readings_go_out_with_a_reason_in_place_of_a_stale_score(command, wav, port):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        receiver.bind(("127.0.0.1", port))
        done = command(
            "monitor",
            "--file",
            wav("a.wav", signals.speech(1.6)),
            "--osc-out",
            port,
            "--format",
            "json",
        )
        last, got = json.loads(done.stdout.splitlines()[-1]), []
        receiver.settimeout(0.2)
        with pytest.raises(TimeoutError):
            got.extend(OscMessage(receiver.recv(999)) for _ in range(9999))
    values = {m.address: m.params for m in got}
    assert values["/earmeter/score/iem/quality"] == [pytest.approx(last["scores"]["iem.quality"])]
    assert values["/earmeter/reason/iem/quality"] == ["warming up"]
    assert values["/earmeter/time_s"] == [pytest.approx(last["time_s"])]


def test_a_listener_is_on_loopback_unless_told_and_a_busy_port_is_named(port):
    assert endpoint("9000") == ("127.0.0.1", 9000)
    for text in ("0", "70000", "x", "1.2.3.4"):
        with pytest.raises(earmeter.InputError, match="PORT"):
            endpoint(text)
    session = Session(Choice("demo", "headset").open(), load_rig("tuning"))
    with closing(session), socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", port))
        with pytest.raises(earmeter.InputError, match=f"cannot listen for OSC on 127.0.0.1:{port}"):
            Outlets(osc_in=endpoint(str(port))).connect(session)


def test_an_lsl_inlet_gets_the_scores_under_their_keys(wav):
    import pylsl

    from earmeter.sinks.lsl import THIS_MACHINE

    pylsl.set_config_content(THIS_MACHINE)
    arguments = (
        "monitor",
        "--file",
        wav("a.wav", signals.speech(40)),
        "--lsl",
        "machine",
        "--format",
        "json",
    )
    with sound_card.running(
        sys.executable, "-m", "earmeter", *arguments, stdout=subprocess.PIPE
    ) as monitor:
        inlet = pylsl.StreamInlet(
            pylsl.resolve_byprop("name", "earmeter", timeout=60)[0], recover=False
        )
        labels = inlet.info(10).get_channel_labels()
        samples = (dict(zip(labels, inlet.pull_sample(10)[0], strict=True)) for _ in range(200))
        sample = next(s for s in samples if np.isfinite(s["iem.quality"]))
        logged = next(r for r in map(json.loads, monitor.stdout) if r["time_s"] == sample["time_s"])
        inlet.close_stream()
        listed = subprocess.run(["ss", "-tulnpH"], capture_output=True, text=True, check=True)
        ports = [
            line.split()[4] for line in listed.stdout.splitlines() if f"pid={monitor.pid}," in line
        ]
    assert ports
    assert all("%lo:" in address for address in ports)
    assert sample["iem.quality"] == pytest.approx(logged["scores"]["iem.quality"])
