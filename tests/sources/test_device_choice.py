"""Choosing and opening a device, with lists as PortAudio gives them on each system."""

import json
import os
import stat
import sys
from types import SimpleNamespace

import pytest

import earmeter
from earmeter.sources.child import sound_server
from earmeter.sources.child.modes import opened
from earmeter.sources.devices import each_once, find_device, numbered

WASAPI, SCARLETT = "Windows WASAPI", "Analogue 1 + 2 (Scarlett 2i2 USB)"


def listed(*rows):
    """A name that ends in * is its host API's default."""
    return numbered(
        {"index": index, "name": name.rstrip("*"), "host_api": host, "channels": 2}
        | {"sample_rate": 48000, "default": name.endswith("*")}
        for index, (host, name) in enumerate(
            (host, name) for host, *names in rows for name in names
        )
    )


WINDOWS = listed(
    ("MME", "Microsoft Sound Mapper - Input", SCARLETT[:31], "Microphone Array (Realtek(R) Au*"),
    ("Windows DirectSound", "Primary Sound Capture Driver*", SCARLETT),
    ("ASIO", "Focusrite USB ASIO*"),
    (WASAPI, SCARLETT, "Microphone Array (Realtek(R) Audio)*"),
    (
        "Windows WDM-KS",
        "Analogue 1 + 2 (wc4800_8210)",
        "Stereo Mix (Realtek HD Audio Stereo input)",
    ),
)
MAC = listed(
    ("Core Audio", "MacBook Pro Microphone*", "USB audio CODEC", "USB audio CODEC", "Loopback")
)
LINUX = listed(
    ("ALSA", "HDA Intel PCH: ALC257 Analog (hw:0,0)", "Scarlett 4i4 USB: Audio (hw:1,0)", "system"),
    ("ALSA", "pipewire", "default*"),
    ("JACK Audio Connection Kit", "system"),
)


@pytest.mark.parametrize(
    ("devices", "shown"), [(WINDOWS, [6, 7]), (MAC, [0, 1, 2, 3]), (LINUX, [0, 1, 3, 4, 5])]
)
def test_each_device_is_shown_once_and_its_label_finds_it(devices, shown):
    assert [device.index for device in each_once(devices)] == shown
    assert [find_device(device.label, devices) for device in devices] == devices


@pytest.mark.parametrize(
    ("devices", "name", "index"),
    [
        (WINDOWS, "Scarlett", 6),
        (WINDOWS, "default", 7),
        (WINDOWS, "scarlett mme", 1),
        (WINDOWS, "Scarlett (DirectSound)", 4),
        (WINDOWS, "default MME", 2),
        (WINDOWS, "Focusrite USB ASIO", 5),
        (WINDOWS, "ASIO", 5),
        (WINDOWS, "stereo mix", 9),
        (WINDOWS, "4", 4),
        (MAC, "default", 0),
        (MAC, "USB audio CODEC #2", 2),
        (MAC, "usb audio codec #1", 1),
        (MAC, "codec #2", 2),
        (LINUX, "Scarlett", 1),
        (LINUX, "hw:0,0", 0),
        (LINUX, "default", 4),
        (LINUX, "system", 5),
        (LINUX, "system alsa", 2),
    ],
)
def test_a_device_is_found_by_number_name_or_part_of_one(devices, name, index):
    assert find_device(name, devices).index == index


def test_an_ambiguous_name_lists_its_candidates():
    with pytest.raises(earmeter.InputError, match=r"1: USB audio CODEC \(.*2: USB audio CODEC #2"):
        find_device("USB audio CODEC", MAC)


class RefusedError(Exception):
    pass


def driver(takes):
    """As much of sounddevice as opening needs, for a device that `takes` only some settings."""

    def settings(**flags):
        return SimpleNamespace(flags=set(flags), _streaminfo=SimpleNamespace(streamOption=0))

    def stream(extra_settings, **_):
        if not takes(extra_settings.flags if extra_settings else set()):
            raise RefusedError
        return SimpleNamespace(start=lambda: None, extra=extra_settings)

    return SimpleNamespace(
        WasapiSettings=settings, CoreAudioSettings=settings, RawInputStream=stream,
        PortAudioError=RefusedError, _lib=SimpleNamespace(eStreamOptionRaw=1),
        query_devices=lambda _: {"default_samplerate": 48000.0},
    )  # fmt: skip


@pytest.mark.parametrize(
    ("host", "rate", "takes", "note"),
    [
        (WASAPI, 48000, lambda flags: True, ""),
        (WASAPI, 48000, lambda flags: "exclusive" not in flags, "enhancements off"),
        (WASAPI, 16000, lambda flags: "auto_convert" in flags, "resamples it"),
        ("MME", 44100, lambda flags: True, "choose WASAPI"),
        ("Core Audio", 48000, lambda flags: not flags, ""),
        ("Core Audio", 96000, lambda flags: "fail_if_conversion_required" in flags, ""),
        ("Core Audio", 11025, lambda flags: not flags, "resamples it"),
    ],
)
def test_the_least_processed_mode_is_taken_and_any_other_is_named(host, rate, takes, note):
    stream, said = opened(driver(takes), {"device": 0, "samplerate": rate}, host, print)
    assert (said.endswith(note), bool(said)) == (True, bool(note))
    assert host != WASAPI or stream.extra._streaminfo.streamOption == 1


@pytest.mark.skipif(sys.platform == "win32", reason="pactl is a Linux program")
def test_pactl_is_read_in_a_locale_that_it_translates_nothing_for(tmp_path, monkeypatch):
    streams = [{"source": 3, "properties": {"application.process.id": str(os.getpid())}}]
    sources = [{"index": 3, "name": "usb", "sample_specification": "s16le 2ch 44100Hz"}]
    (pactl := tmp_path / "pactl").write_text(
        '#!/bin/sh\n[ "$LC_ALL" = C ] || { echo "[{\\"balance\\":0,00}]"; exit; }\n'
        f"[ $3 = sources ] && echo '{json.dumps(sources)}' || echo '{json.dumps(streams)}'\n"
    )
    pactl.chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(tmp_path), os.pathsep)
    monkeypatch.setenv("LC_ALL", "fr_CA.UTF-8")
    assert sound_server.recorded_source() == {"source": "usb", "channels": 2, "sample_rate": 44100}
