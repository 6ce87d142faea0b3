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
            "value": p.as_read(value) if p.choices else shown(value),
            "least": shown(p.least),
            "most": shown(p.most),
            "unit": p.unit,
            "scale": p.scale,
            "about": "; ".join(filter(None, (p.about, ", ".join(p.choices)))),
        }
        for (address, p), value in zip(
            enhancers.parameters.items(), enhancers.values.values(), strict=True
        )
    )
    print_rows(rows, style)
