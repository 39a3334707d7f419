from tests.support.desk import bench, desk  # noqa: F401 (fixtures)
from tests.support.real_codex import real_codex  # noqa: F401
