import pytest

import services


@pytest.fixture(scope="session")
def possible(lacking):
    if reason := services.unavailable():
        lacking(reason)


@pytest.fixture(scope="session")
def shared_engine(possible):
    with services.Engine() as started:
        yield started
