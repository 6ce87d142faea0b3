"""Optional packages, and the command that installs them."""

from importlib.util import find_spec

from earmeter.errors import InputError


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"this needs {', '.join(missing)}; in earmeter's folder run: pip install '.[{extra}]'"
        )
