import warnings

import pytest

import saltus


@pytest.fixture(autouse=True)
def no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", saltus.SimulationWarning)
        yield
