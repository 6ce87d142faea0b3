"""The errors that earmeter explains instead of showing a traceback."""


class InputError(ValueError):
    """Audio, a file, a device or a setting cannot be used. The message names the cause."""


class NothingToHearError(InputError):
    """The audio is silent or too short, which one stretch of a long file may well be."""
