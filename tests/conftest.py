import os
import signal
import socket
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Started with `&`, we inherit an ignored SIGINT, and the programs under test would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

KEPT_VARIABLES = ("PATH", "QT_QPA_PLATFORM", "DISPLAY", "CI")
KEPT_ON_WINDOWS = ("COMSPEC", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home and an emptied environment, so that no test sees a real history or key."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name not in KEPT_VARIABLES + KEPT_ON_WINDOWS and not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    # platformdirs asks Windows itself, and would be given the real folder.
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder / "AppData/Local"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that itself needs a call which this system lacks, such as `os.mkfifo`."""
    try:
        return (yield)
    except AttributeError as error:
        caller = pytest.ExceptionInfo.from_exception(error).traceback[-1].path
        in_a_test = str(caller).startswith(os.path.dirname(__file__))
        if sys.platform != "linux" and in_a_test and error.obj in (os, signal, socket):
            pytest.skip(f"this system has no {error.obj.__name__}.{error.name}")
        raise
