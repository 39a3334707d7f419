import os
import subprocess
import sys

import pytest

from backscroll.ui.platform_check import installation_advice

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


def start(**variables):
    unset = ("DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-c", "from backscroll.cli import main; main()"]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


@on_linux
def test_without_a_display_it_says_so_and_points_to_the_command_line():
    result = start()
    assert result.returncode == 1
    assert result.stderr.startswith("There is no display")
    assert "backscroll --help" in result.stderr


@on_linux
def test_a_platform_that_cannot_start_ends_with_a_message_and_no_abort():
    result = start(QT_QPA_PLATFORM="nonesuch")
    assert result.returncode == 1
    assert "backscroll --help" in result.stderr


def test_missing_libraries_are_named_with_their_packages():
    advice = installation_advice(
        "\tlibc.so.6 => /lib/libc.so.6 (0x00007f)\n"
        "\tlibxcb-cursor.so.0 => not found\n"
        "\tlibxkbcommon-x11.so.0 => not found\n"
        "\tlibxcb-shape.so.0 => not found\n"
        "\tlibxcb-cursor.so.0 => not found\n"
    )
    assert "apt install libxcb-cursor0 libxkbcommon-x11-0 libxcb-shape0\n" in advice
    assert advice.endswith("dnf install xcb-util-cursor libxkbcommon-x11 libxcb")
    assert installation_advice("\tlibc.so.6 => /lib/libc.so.6 (0x00007f)\n") is None
