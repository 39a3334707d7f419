"""What each project is called and found by, so that every view agrees on them."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from backscroll_scanner.index.text import fold
from backscroll_scanner.model import Thread
from backscroll_scanner.places import Project, project_of


class ProjectName(Struct, frozen=True):
    label: str  # differs from that of every other project
    value: str  # for `project:=`; it finds this project and no other


def project_names(threads: Iterable[Thread]) -> dict[str, ProjectName]:
    """Give them by id. Projects of one name are told apart by what comes before it."""
    projects = {project.id: project for project in map(project_of, threads) if project}
    names = Counter(fold(project.name) for project in projects.values())
    tails = Counter(fold(_tail(project)) for project in projects.values())

    def name(project: Project) -> ProjectName:
        if names[fold(project.name)] == 1:
            return ProjectName(project.name, project.name)
        tail = _tail(project)
        return ProjectName(tail if tails[fold(tail)] == 1 else project.id, project.id)

    return {key: name(project) for key, project in projects.items()}


def _tail(project: Project) -> str:
    return "/".join(project.id.replace("\\", "/").split("/")[-2:])
