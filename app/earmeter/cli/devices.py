import sys
from typing import Annotated

from typer import Option

from earmeter.cli.common import TableFormat, say


def devices(
    outputs: Annotated[bool, Option("--outputs", help="List the outputs instead.")] = False,
    every: Annotated[bool, Option("--all", help="Once for each host API, ASIO too.")] = False,
    style: TableFormat = "table",
) -> None:
    """List the audio inputs."""
    from earmeter.sinks.rows import print_rows
    from earmeter.sources.devices import ASIO, each_once, list_devices

    found = list_devices(outputs)
    if not every:
        found = each_once(found)
    elif sys.platform == "win32":
        found += [device for device in list_devices(outputs, asio=True) if device.host_api == ASIO]

    rows = [
        {
            "number": None if device.host_api == ASIO else device.index,  # those go by name
            "name": device.name,
            "host_api": device.host_api,
            "channels": device.channels,
            "rate_hz": device.sample_rate,
            "default": device.default,
        }
        for device in found
    ]
    print_rows(rows, style)
    if not rows:
        kind = "output" if outputs else "input"
        say(f"this machine has no audio {kind}; 'earmeter demo' needs none")
