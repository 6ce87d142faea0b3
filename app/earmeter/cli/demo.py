from typing import Annotated

from typer import Option

from earmeter.cli.common import Duration, Force, Headless, LogFormat, Screenshot
from earmeter.cli.live import run

_SCREENSHOT_S = 21.0  # when each scene has the most to show


def demo(
    scene: Annotated[str, Option(metavar="NAME", help="headset or binaural.")] = "headset",
    duration: Duration = None,
    screenshot: Screenshot = None,
    headless: Headless = False,
    style: LogFormat = None,
    force: Force = False,
) -> None:
    """Watch a simulated headset or binaural scene. It needs no hardware, and plays no sound."""
    from earmeter.engine.rig import load_rig
    from earmeter.sources.choice import Choice
    from earmeter.sources.demo import DemoSource

    name = DemoSource(scene).scene
    if screenshot and duration is None:
        duration = _SCREENSHOT_S
    run(Choice("demo", name), load_rig(name), headless, style, duration, screenshot, force)
