from typing import Annotated

from typer import Option

from earmeter.cli.common import TableFormat, say


def devices(
    outputs: Annotated[bool, Option("--outputs", help="List the outputs instead.")] = False,
    style: TableFormat = "table",
) -> None:
    """List the audio inputs."""
    from earmeter.sinks.rows import print_rows
    from earmeter.sources.devices import list_devices

    rows = [
        {
            "number": device.index,
            "name": device.name,
            "host_api": device.host_api,
            "channels": device.channels,
            "rate_hz": device.sample_rate,
            "default": device.default,
        }
        for device in list_devices(outputs)
    ]
    print_rows(rows, style)
    if not rows:
        kind = "output" if outputs else "input"
        say(f"this machine has no audio {kind}; 'earmeter demo' needs none")
