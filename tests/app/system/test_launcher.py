import plistlib
import struct
import subprocess
import sys

import pytest

import backscroll_resources as resources
from backscroll.errors import UserError
from backscroll.system import launcher
from tests.support.programs import install, required
from tests.support.resuming import wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="launchers are POSIX programs")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs a Linux desktop's tools")
both_kinds = pytest.mark.parametrize("platform", ["linux", "darwin"])
awkward_folders = pytest.mark.parametrize(
    "folder", ["bin", "my tools", 'it\'s "$HOME" `id` \\ ; & é', "100%u"]
)


def recorder(home, folder):
    """Give a command that writes its arguments to `home/started`."""
    script = 'printf "%s\\n" "$@" >"$HOME/draft" && mv "$HOME/draft" "$HOME/started"'
    return [str(install(home / folder, "python", script)), "-m", "two words"]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@on_linux
@awkward_folders
def test_a_desktop_accepts_the_entry_and_starts_the_command(home, folder):
    entry = launcher.install(recorder(home, folder), "linux")

    assert subprocess.check_output([required("desktop-file-validate"), entry]) == b""
    subprocess.run([required("gio"), "launch", entry], check=True)
    wait_until((home / "started").exists)
    assert (home / "started").read_text() == "-m\ntwo words\n"


@on_linux
def test_the_entry_and_its_icon_follow_xdg_data_home(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    entry = launcher.install(["/bin/true"], "linux")

    icon = home / "data/icons/hicolor/scalable/apps/backscroll.svg"
    assert entry == home / "data/applications/backscroll.desktop"
    assert f"Icon={icon}" in entry.read_text().splitlines()
    assert icon.read_text() == resources.text("icons/backscroll.svg")


@awkward_folders
def test_the_app_names_its_icon_and_a_script_that_starts_the_command(home, folder):
    contents = launcher.install(recorder(home, folder), "darwin") / "Contents"

    properties = plistlib.loads((contents / "Info.plist").read_bytes())
    icon = (contents / "Resources" / properties["CFBundleIconFile"]).read_bytes()
    assert struct.unpack_from(">4sI", icon) == (b"icns", len(icon))
    subprocess.run([contents / "MacOS" / properties["CFBundleExecutable"]], check=True)
    assert (home / "started").read_text() == "-m\ntwo words\n"


@both_kinds
def test_installing_again_points_to_the_new_program(home, platform):
    launcher.install(["/old/python"], platform)
    launcher.install(["/new/python"], platform)

    written = b"".join(files_in(home).values())
    assert b"/new/python" in written
    assert b"/old/python" not in written


@both_kinds
def test_removing_leaves_nothing(home, platform):
    path = launcher.install(["/bin/true"], platform)

    assert launcher.remove(platform) == path
    assert not path.exists()
    assert files_in(home) == {}
    assert launcher.remove(platform) is None


@both_kinds
def test_someone_elses_launcher_is_neither_replaced_nor_removed(home, platform):
    launcher.install(["/bin/true"], platform)
    for path in files_in(home):
        path.write_text("mine")
    before = files_in(home)

    with pytest.raises(UserError, match="not made by this command"):
        launcher.install(["/bin/true"], platform)
    with pytest.raises(UserError, match="not made by this command"):
        launcher.remove(platform)
    assert files_in(home) == before


def test_a_path_with_a_newline_is_refused(home):
    with pytest.raises(UserError, match="cannot hold the path"):
        launcher.install(["/odd\nExec=other/python"], "linux")
    assert files_in(home) == {}


def test_windows_is_told_what_its_shortcut_should_run():
    with pytest.raises(UserError) as refusal:
        launcher.install([r"C:\My Tools\python.exe", "-m", "backscroll"], "win32")
    assert r'"C:\My Tools\pythonw.exe" -m backscroll' in str(refusal.value)


def test_the_command_is_backscroll_in_any_folder_and_without_a_path(home):
    (home / "backscroll.py").write_text("print('an impostor')")
    argv = [*launcher.window_command(), "--version"]

    said = subprocess.check_output(argv, cwd=home, env={"HOME": str(home)}, text=True)
    assert said.startswith("backscroll ")
