from tests.support.desk import desk, stand_in  # noqa: F401 (fixtures)
from tests.support.real_codex import real_codex  # noqa: F401
