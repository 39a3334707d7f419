"""An app started from a dock has none of the profile's variables, and Windows has its own shell."""

import asyncio
import sys

import pytest

from backscroll.engine.endpoint import NoModel, endpoint_for
from backscroll.engine.local_workspace import LocalWorkspace
from backscroll.engine.tools.servers import servers_in
from tests.support.engine import KEY, call, declared, say, sh
from tests.support.programs import install


def test_commands_and_servers_get_the_profiles_path_and_variables(bench):
    bench.own_thread().turn("Hello")
    install(bench.home / "brew", "brewed", 'echo "$NAMED/$OTHER/$OPENAI_ADMIN_KEY" | tee ~/saw')
    exports = "PATH=$HOME/brew:$PATH NAMED=one OTHER=two OPENAI_ADMIN_KEY=three"
    (bench.home / ".profile").write_text(f"export {exports}")
    bench.settings('[mcp_servers.t]\ncommand = "brewed"\nenv_vars = [{name = "NAMED"}]')
    bench.script(call("read_file", path="~/saw"), sh("brewed"), say("Done."))
    bench.turn("Go.")
    assert bench.outputs() == ["one//\n", "one/two/\n"]
    assert "The shell is bash" in declared(bench.requests[0])["shell"]["description"]


def test_a_key_from_the_profile_goes_only_to_the_address_that_it_is_for(home):
    (home / ".profile").write_text(f"export OPENAI_API_KEY={KEY}")
    assert endpoint_for("openai", "m", None).key == KEY
    (home / ".profile").write_text(
        f"export OPENAI_API_KEY={KEY} OPENAI_BASE_URL=http://127.0.0.1:1"
    )
    assert endpoint_for("openai", "m", "http://127.0.0.1:1").key == KEY
    with pytest.raises(NoModel):
        endpoint_for("openai", "m", None)


def test_headers_come_from_variables_and_a_mistake_costs_one_server(home):
    (home / "config.toml").write_text(
        '[mcp_servers.web]\nurl = "u"\nenv_http_headers = {X-Key = "KEY", X-None = "UNSET"}\n'
        'bearer_token_env_var = "KEY"\n[mcp_servers.bad]\nargs = 3'
    )
    web, bad = servers_in(home / "config.toml").values()
    assert web.headers({"KEY": "k"}) == {"X-Key": "k", "Authorization": "Bearer k"}
    assert "`args`" in bad.mistake


def test_on_windows_the_shell_is_named_speaks_utf8_and_has_no_input(home, monkeypatch):
    stand_in = install(home / "bin", "powershell", 'cat; echo "$@"')
    with asyncio.Runner() as runner, monkeypatch.context() as patch:
        patch.setattr("backscroll.engine.local_workspace.sys", type(sys)("sys"))
        patch.setattr("backscroll.engine.local_workspace.sys.platform", "win32", raising=False)
        workspace = LocalWorkspace(str(home), {"PATH": f"{stand_in.parent}:/usr/bin:/bin"})
        finished = runner.run(workspace.run("dir", 60))
    assert "PowerShell 5.1. It has no &&" in workspace.shell
    assert finished.ended_for is None
    assert finished.text.endswith("UTF8Encoding]::new($false); dir\n")
