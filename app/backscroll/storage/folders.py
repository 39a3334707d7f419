"""Where Backscroll keeps its own files."""

from pathlib import Path

import platformdirs

_NAME = "backscroll"


def settings_file() -> Path:
    return platformdirs.user_config_path(_NAME, appauthor=False) / "config.toml"


def data_folder() -> Path:
    return platformdirs.user_data_path(_NAME, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(_NAME, appauthor=False)


def log_folder() -> Path:
    return platformdirs.user_log_path(_NAME, appauthor=False)
