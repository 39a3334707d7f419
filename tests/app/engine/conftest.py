import pytest

from tests.support.engine import PROVIDERS
from tests.support.mcp_server import MailServer
from tests.support.sshd import sshd  # noqa: F401 (a fixture)


@pytest.fixture(params=PROVIDERS)
def each_api(request, bench):
    bench.provider = request.param


@pytest.fixture
def mail(tmp_path):
    return MailServer(tmp_path / "mail")
