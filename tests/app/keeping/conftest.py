import pytest

from backscroll.library import Library


@pytest.fixture
def library():
    with Library() as library:
        yield library
