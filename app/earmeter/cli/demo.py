from typing import Annotated

from typer import Option

from earmeter.cli.common import (
    Duration,
    Force,
    Headless,
    Listen,
    LogFormat,
    Output,
    Present,
    Screenshot,
)
from earmeter.cli.live import Display, run

_SCREENSHOT_S = 21.0  # when each scene has the most to show


def demo(
    scene: Annotated[str, Option(metavar="NAME", help="headset or binaural.")] = "headset",
    tour: Annotated[bool, Option("--tour", help="A guided tour of both, which loops.")] = False,
    present: Present = False,
    listen: Listen = None,
    output: Output = "default",
    duration: Duration = None,
    screenshot: Screenshot = None,
    headless: Headless = False,
    style: LogFormat = None,
    force: Force = False,
) -> None:
    """Watch a simulated headset or binaural scene. It needs no hardware; --listen plays it."""
    from earmeter.plan import Outlets, Plan
    from earmeter.sources.choice import Choice
    from earmeter.sources.demo import demo as demo_of

    source = demo_of(scene, tour)
    if screenshot and duration is None:
        duration = _SCREENSHOT_S
    rig = source.usual_rig().with_chain() if tour or listen else source.usual_rig()
    choice = Choice("tour" if tour else "demo", source.scene)
    plan = Plan(choice, rig, source, Outlets(listen=listen, output=output), duration)
    run(plan, Display(headless, style, screenshot, force, present))
