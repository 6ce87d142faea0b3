"""Asks PulseAudio or PipeWire what PortAudio cannot know: which source is really being recorded."""

import json
import os
import subprocess
from contextlib import suppress
from typing import Any

_FAILURES = OSError, ValueError, LookupError, subprocess.SubprocessError


def _untranslated() -> dict[str, str]:
    """In other locales pactl translates its formats and writes decimal commas, even in JSON."""
    return os.environ | {"LC_ALL": "C"}


def _listed(what: str) -> Any:
    command = ["pactl", "--format=json", "list", what]
    done = subprocess.run(command, capture_output=True, timeout=3, check=True, env=_untranslated())
    return json.loads(done.stdout)


def recorded_source() -> dict[str, Any]:
    """The name and the true format of the source that this process records, if it can be told."""
    with suppress(*_FAILURES):
        streams = _listed("source-outputs")
        owners = {stream["properties"].get("application.process.id"): stream for stream in streams}
        sources = {source["index"]: source for source in _listed("sources")}
        source = sources[owners[str(os.getpid())]["source"]]
        _, channels, rate = source["sample_specification"].split()
        return {
            "source": source["name"],
            "channels": int(channels.removesuffix("ch")),
            "sample_rate": int(rate.removesuffix("Hz")),
        }
    return {}


def wait_for_removal(name: str) -> bool:
    """When a source vanishes, the server moves its stream to another without a word."""
    with suppress(*_FAILURES):
        watcher = subprocess.Popen(
            ["pactl", "subscribe"],
            stdout=subprocess.PIPE,
            text=True,
            env=_untranslated(),
        )
        index = {source["name"]: source["index"] for source in _listed("sources")}[name]
        return f"Event 'remove' on source #{index}\n" in (watcher.stdout or ())
    return False
