from pathlib import Path


def status(name, process="self"):
    """A number from Linux's account of a process; sizes are in kB."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))
