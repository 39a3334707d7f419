"""What each project is called and found by, so that every view agrees on them."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.query import Token
from backscroll_scanner.model import Thread
from backscroll_scanner.places import Project, project_of


class ProjectName(Struct, frozen=True):
    label: str  # differs from that of every other project
    value: str  # for `project:=`; it finds this project and no other

    def query(self, branch: str | None = None) -> str:
        """Give the filters for the project, or for one of its branches."""
        project = str(Token("project", self.value, exact=True))
        return project if branch is None else f"{project} {Token('branch', branch, exact=True)}"


def project_names(threads: Iterable[Thread]) -> dict[str, ProjectName]:
    """Give them by id. Projects of one name are told apart by an owner or a folder."""
    namesakes: defaultdict[str, list[Project]] = defaultdict(list)
    for project in {each.id: each for each in map(project_of, threads) if each}.values():
        namesakes[fold(project.name)].append(project)
    return {each.id: _name(each, alike) for alike in namesakes.values() for each in alike}


def _name(project: Project, namesakes: list[Project]) -> ProjectName:
    if len(namesakes) == 1:
        return ProjectName(project.name, project.name)
    others = [_parents(other) for other in namesakes if other is not project]
    parents = _parents(project)
    tails = (parents[start:] for start in reversed(range(len(parents))))
    own = next((tail for tail in tails if all(each[-len(tail) :] != tail for each in others)), None)
    return ProjectName(f"{project.name} ({'/'.join(own or [project.id])})", project.id)


def _parents(project: Project) -> list[str]:
    return project.id.replace("\\", "/").split("/")[:-1]
