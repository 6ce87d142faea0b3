from earmeter.cli.common import ChainPreset, Plugins, TableFormat


def parameters(
    preset: ChainPreset = None, plugin: Plugins = None, style: TableFormat = "table"
) -> None:
    """List the chain's parameters, with their ranges."""
    from earmeter.settings.rig_files import load_rig
    from earmeter.sinks.rows import print_rows

    enhancers = load_rig(preset or "tuning", plugins=plugin).with_chain().enhancers
    shown = "{:g}".format if style == "table" else float
    rows = (
        {
            "address": address,
            "value": shown(enhancers.values[address]),
            "least": shown(p.least),
            "most": shown(p.most),
            "unit": p.unit,
            "scale": p.scale,
            "about": p.about,
        }
        for address, p in enhancers.parameters.items()
    )
    print_rows(rows, style)
