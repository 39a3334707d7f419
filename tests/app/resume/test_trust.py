import json

import pytest
from msgspec.structs import replace

from backscroll.resume import trust
from backscroll.resume.options import ResumeOptions
from tests.support.resuming import bare_thread


def claude(*folders, accepted=True):
    return {
        ".claude.json": {"projects": {f: {"hasTrustDialogAccepted": accepted} for f in folders}}
    }


def gemini(rules):
    return {".gemini/trustedFolders.json": rules}


@pytest.mark.parametrize(
    ("agent", "files", "trusted"),
    [
        ("claude", {}, False),
        ("claude", claude("~/code/shop/src"), True),
        ("claude", claude("~/code/shop/src", accepted=False), False),
        ("claude", claude("~/code"), True),
        ("claude", claude("~/code/sho"), False),
        ("claude", claude("~/code") | {"code/shop/.git": ""}, False),
        ("claude", claude("~/code/shop") | {"code/shop/.git": ""}, True),
        ("claude", {".claude.json": '{"projects": ['}, False),
        ("codex", {}, True),
        ("gemini", {}, False),
        ("gemini", gemini({"~/code/": "TRUST_FOLDER"}), True),
        ("gemini", gemini({"~/code/till": "TRUST_PARENT"}), True),
        ("gemini", gemini({"~/code": "TRUST_FOLDER", "~/code/shop": "DO_NOT_TRUST"}), False),
        (
            "gemini",
            {".gemini/settings.json": {"security": {"folderTrust": {"enabled": False}}}},
            True,
        ),
        ("copilot", {}, False),
        (
            "copilot",
            {".copilot/config.json": '\ufeff// Ours\r\n{"trustedFolders": ["~/code"]}'},
            True,
        ),
        ("qwen", {}, True),
        ("qwen", {"code/shop/src/.qwen/settings.json": {}}, False),
        ("opencode", {"code/opencode.json": {}, "code/shop/.git": ""}, True),
        ("opencode", {"code/shop/opencode.json": {}, "code/shop/.git": ""}, False),
        ("pi", {}, True),
        ("pi", {"code/shop/src/.pi/settings.json": {}}, False),
        ("pi", {"code/shop/src/.pi/settings.json": {}, ".pi/trust.json": {"~/code": True}}, True),
    ],
)
def test_each_agents_own_list_is_heeded(home, agent, files, trusted):
    (folder := home / "code/shop/src").mkdir(parents=True)
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text.replace("~", home.as_posix()), encoding="utf-8")
    thread = bare_thread(agent, folder, home / f".{agent}")
    assert trust.agent_trusts(thread, str(folder)) is trusted


def test_the_users_answer_holds_for_one_agent_folder_and_host(home):
    thread = bare_thread("gemini", home)
    trust.remember(thread, ResumeOptions())
    assert trust.user_trusts(thread, str(home))
    assert not trust.user_trusts(thread, str(home / "inner"))
    assert not trust.user_trusts(bare_thread("qwen", home), str(home))
    on_host = replace(thread, origin=replace(thread.origin, host="box"))
    assert not trust.user_trusts(on_host, str(home))
