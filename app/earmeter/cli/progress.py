"""Progress bars on standard error. They show only on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_BAR_WIDTH = 30


@contextmanager
def compilation_bar(say: Callable[[str], None]) -> Iterator[None]:
    """If anything inside has to be compiled, `say` so once, and show how far that has got."""
    from earmeter.engine.compiling import NOTE, Progress, compilation_progress

    unsaid = [NOTE]

    def show(now: Progress) -> None:
        if unsaid:
            say(unsaid.pop())
        if sys.stderr.isatty():
            bar = ("#" * (_BAR_WIDTH * now.done // now.most)).ljust(_BAR_WIDTH, ".")
            line = f"[{bar}] {now.done} of at most {now.most} kernels"
            # Between kernels the line is blank, so that results never land on it.
            print(line if now.busy else " " * len(line), end="\r", file=sys.stderr, flush=True)

    with compilation_progress(show):
        yield


@contextmanager
def progress_bar(total: int, doing: str) -> Iterator[Callable[[], None]]:
    """Gives the function that moves it on."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns, console = (*Progress.get_default_columns(), MofNCompleteColumn()), Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda: bar.advance(task)


def progress[Item](items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    with progress_bar(total, doing) as advance:
        for item in items:
            yield item
            advance()
