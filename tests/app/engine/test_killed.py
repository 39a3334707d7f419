import psutil

from tests.support.engine import call, engine_below
from tests.support.waiting import is_gone, wait_until


def test_a_hung_mcp_server_ends_when_the_engine_is_killed(bench, mail):
    bench.own_thread().turn("Hello")
    bench.settings(mail.settings(startup_timeout_sec=120))
    bench.script(call("tool_search", query="mail"))
    mail.set_mode("hang")
    with bench.talk() as talk:
        talk.conversation.send("Go on.")
        server = psutil.Process(wait_until(lambda: mail.starts)[0])
        engine_below(psutil.Process()).kill()
        wait_until(lambda: is_gone(server))
