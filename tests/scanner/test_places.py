import pytest
from msgspec.structs import replace

from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Origin
from backscroll_scanner.places import Project, is_inside, project_id, project_of
from tests.support.resuming import written_thread

SPELLINGS = {
    "c:/dev/shop": [
        r"C:\Dev\Shop",
        r"c:\dev\Shop" + "\\",
        r"\\?\C:\Dev\Shop",
        "C:/Dev//Shop/",
        "/c:/Dev/Shop",
        r"C:\Dev\Shop\.claude\worktrees\fix",
        r"C:\Dev\other\..\Shop",
    ],
    "//nas/work/shop": [r"\\NAS\work\Shop", r"\\?\UNC\nas\work\Shop"],
    "/home/dev/Shop": [
        "/home/dev/Shop/",
        "/home/dev/./Shop",
        r"\\wsl$\Ubuntu\home\dev\Shop",
        r"\\?\UNC\wsl.localhost\Ubuntu\home\dev\Shop",
    ],
}


@pytest.fixture
def thread(home):
    return written_thread(home, remote=None)


@pytest.mark.parametrize("folder", SPELLINGS)
def test_every_spelling_of_one_folder_is_one_project(thread, folder):
    for spelling in SPELLINGS[folder]:
        spelled = replace(thread, cwd=spelling, latest_cwd=None)
        assert project_of(spelled) == Project(folder, "Shop"), spelling
        assert is_inside(spelling, folder)
        (wanted,) = parse(f'folder:"{SPELLINGS[folder][0]}"').filters
        assert wanted.test(spelled), spelling


def test_a_drive_is_the_same_folder_from_inside_wsl_and_only_there(thread):
    thread = replace(thread, cwd="/mnt/c/Dev/Shop")
    assert project_of(thread).id == "/mnt/c/Dev/Shop"
    assert (
        project_of(replace(thread, origin=Origin("wsl:Ubuntu", "codex", "/"))).id == "c:/dev/shop"
    )


def test_capitals_count_outside_windows():
    assert project_id(None, "/srv/Shop") != project_id(None, "/srv/shop")
    assert not is_inside(r"C:\shopping", r"c:\shop")
