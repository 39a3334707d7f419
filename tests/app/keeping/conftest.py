import pytest

from backscroll.library.library import Library


@pytest.fixture
def library():
    with Library() as library:
        yield library
