import shutil

import pytest

from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.files import Unreachable, slashed
from backscroll_scanner.sources.mount import MountFiles
from backscroll_scanner.sources.source import Access, Source
from tests.support.histories.codex import Rollout


def test_a_mount_that_drops_during_a_survey_erases_nothing(tmp_path, monkeypatch):
    rollout = Rollout(tmp_path / ".codex").turn("Hello")
    source = Source(slashed(tmp_path), Access.MOUNT, "box")
    files = MountFiles(source, print)
    listing = files.list

    def drop_and_list(folder):
        if folder.endswith("/sessions"):
            shutil.rmtree(rollout.root)  # which leaves what a dropped mount does: an empty folder
        return listing(folder)

    monkeypatch.setattr(files, "list", drop_and_list)
    with pytest.raises(Unreachable, match="empty"):
        Surveyor(Roots(source, files), []).survey()
