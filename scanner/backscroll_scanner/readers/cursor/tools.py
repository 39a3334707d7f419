"""Cursor's tools, under the names of its transcripts and those of its database."""

from msgspec.structs import replace

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.patches import BEGINNING, changes_in_patch, located
from backscroll_scanner.reader_kit.toolbox import Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import as_dict, as_text

_NAMES = {
    (Action.RUN, "command"): "Shell run_terminal_cmd run_terminal_command_v2",
    (Action.READ, "path"): "Read ReadFile LS read_file read_file_v2 list_dir list_dir_v2",
    (Action.EDIT, "path"): "Write StrReplace Delete ApplyPatch MultiEdit write search_replace"
    " edit_file edit_file_v2 delete_file apply_patch",
    (Action.SEARCH, "pattern"): "Grep rg grep ripgrep_raw_search Glob glob_file_search",
    (Action.SEARCH, "query"): "SemanticSearch codebase_search grep_search file_search",
    (Action.WEB, "query"): "WebSearch web_search",
    (Action.WEB, "url"): "WebFetch web_fetch",
    (Action.DELEGATE, "prompt"): "Task task_v2",
    (Action.OTHER, "plan"): "CreatePlan create_plan",
}
_TOOLBOX: Toolbox = {name: tool for tool, names in _NAMES.items() for name in names.split()}
_SPELLINGS = {
    "path": "file_path target_file targetFile relativeWorkspacePath relative_workspace_path"
    " target_directory",
    "content": "contents code_edit",
    "directory": "working_directory cwd",
    "pattern": "glob_pattern globPattern",
    "query": "search_term searchTerm",
}
_KEYS = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# What the editor adds for itself, among it the account's id.
_INTERNAL = ("repositoryInfo", "codeResults", "parsingResult", "effectiveUri", "charsLimit")


def describe(name: str, arguments: object, folder: str | None) -> Call:
    named = {_KEYS.get(k, k): v for k, v in as_dict(arguments).items() if k not in _INTERNAL}
    patch = as_text(arguments) or as_text(named.get("patch"))
    if patch.lstrip().startswith(BEGINNING):
        return Call(patch, Action.EDIT, changes=changes_in_patch(patch, folder))
    call = describe_call(_TOOLBOX, name, named if isinstance(arguments, dict) else arguments)
    changes = (FileChange(located(each.path, folder), each.diff) for each in call.changes)
    return replace(call, changes=tuple(changes))
