import subprocess
import sys

import pytest

from backscroll.errors import UserError
from backscroll.storage import folders, settings
from tests.support.command import in_namespace, write_settings


def test_a_change_keeps_comments_unknown_keys_and_a_link(home):
    path = write_settings("# mine\n[window]\ntheme = 'dark' # at night\n[later]\nx = 1\n")
    path.symlink_to(real := path.rename(home / "dotfile"))
    settings.change(("resume", "ways", "codex"), "engine")
    assert settings.load().resume.ways == {"codex": "engine"}
    assert settings.change(("resume", "ways", "codex"), None).resume.ways == {}
    assert all(text in real.read_text() for text in ("# mine", "# at night", "x = 1", "version"))
    assert path.is_symlink()


def test_a_bom_and_crlf_are_read():
    write_settings(b"\xef\xbb\xbf[window]\r\ntheme = 'dark'\r\n")
    assert settings.change(("resume", "tmux"), True).window.theme == "dark"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"[window", "mistake"),
        (b"[window]\ntheme = 3", "window.theme"),
        (b"sources = [{}]", "path"),
        (b"\xff\xfe", "cannot be read"),
        (b"version = 99", "newer"),
        pytest.param(b"x = " + b"[" * 100_000, "mistake", id="deep"),
        pytest.param(b"x = " + b"9" * 5000, "mistake", id="long number"),
    ],
)
def test_a_bad_file_is_named_and_never_written_over(text, cause):
    path = write_settings(text)
    for use in (settings.load, lambda: settings.change(("resume", "tmux"), True)):
        with pytest.raises(UserError, match=cause) as error:
            use()
        assert str(path) in str(error.value)
    assert path.read_bytes() == text


def test_a_bad_value_is_not_saved():
    with pytest.raises(UserError):
        settings.change(("window", "theme"), "plaid")
    assert not folders.settings_file().exists()


def test_changes_from_several_processes_are_all_kept():
    script = """import sys; from backscroll.storage import settings
for n in range(10): settings.change(("resume", "ways", f"{sys.argv[1]}{n}"), "agent")"""
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0] * 3
    assert len(settings.load().resume.ways) == 30


def test_a_full_disk_leaves_the_file_as_it_was():
    path = write_settings("")
    fill = f"mount -t tmpfs -o size=4k none {path.parent}; echo '# mine' > {path}"
    script = """from backscroll import errors
from backscroll.storage import folders, settings
try: settings.change(("resume", "tmux"), True)
except errors.UserError as error: print(error, folders.settings_file().read_text())"""
    output = subprocess.check_output([*in_namespace(fill), sys.executable, "-c", script], text=True)
    assert output.strip().endswith("No space left on device. It is left as it was. # mine")
