"""Brings a call's arguments into the form that `toolbox.add_call` takes."""

from backscroll_scanner.reader_kit.values import embedded

_FOLDER_KEYS = ("workdir", "dir_path")


def arguments_of(stored: object) -> object:
    """Take an object, itself or as a JSON string. What is neither stays as it is."""
    named = embedded(stored).items()
    return {"directory" if key in _FOLDER_KEYS else key: value for key, value in named} or stored
