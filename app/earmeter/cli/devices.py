from earmeter.cli.common import TableFormat, say


def devices(style: TableFormat = "table") -> None:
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
        for device in list_devices()
    ]
    print_rows(rows, style)
    if not rows:
        say("this machine has no audio input; 'earmeter demo' needs none")
