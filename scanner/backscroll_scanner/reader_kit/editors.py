"""Where VS Code and the editors built on it keep their users' data."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from backscroll_scanner.reader_kit.reader import Home


class Editor(Struct, frozen=True):
    name: str  # of its folder among the system's application data
    command: str
    servers: tuple[str, ...] = ()  # its folders in a home that it works on remotely
    flatpak: str = ""

    @property
    def label(self) -> str:
        return f"VS {self.name}" if self.name.startswith("Code") else self.name


VSCODE_BUILDS = (
    Editor("Code", "code", (".vscode-server", ".vscode-remote"), "com.visualstudio.code"),
    Editor("Code - Insiders", "code-insiders", (".vscode-server-insiders",)),
    Editor("Code - Exploration", "code-exploration"),
    Editor("Code - OSS", "code-oss"),
    Editor("VSCodium", "codium", (".vscodium-server",), "com.vscodium.codium"),
)
CURSOR = Editor("Cursor", "cursor", (".cursor-server",))
ANTIGRAVITY = Editor("Antigravity", "antigravity", (".antigravity-server",))
WINDSURF = Editor("Windsurf", "windsurf", (".windsurf-server",))
EDITORS = (*VSCODE_BUILDS, CURSOR, ANTIGRAVITY, WINDSURF)


def user_folders(home: Home, editors: Iterable[Editor] = EDITORS) -> Iterator[str]:
    """Yield each place, on any system, where these editors' `User` folders may be."""
    parents = (
        home.variable("XDG_CONFIG_HOME"),
        f"{home.path}/.config",
        f"{home.path}/Library/Application Support",
        home.variable("APPDATA"),
        f"{home.path}/AppData/Roaming",
    )
    for editor in editors:
        yield from (f"{parent}/{editor.name}/User" for parent in dict.fromkeys(parents) if parent)
        yield from (f"{home.path}/{server}/data/User" for server in editor.servers)
        if editor.flatpak:
            yield f"{home.path}/.var/app/{editor.flatpak}/config/{editor.name}/User"


def extension_folders(home: Home, extension_id: str) -> Iterator[str]:
    """Yield each place where an extension's own storage may be, in any editor."""
    return (f"{folder}/globalStorage/{extension_id}" for folder in user_folders(home))
