import pytest

from waypost.application.audit.service import audit


@pytest.fixture
def audited(place):
    """Whatever a test has done, the log must be lawful afterwards."""
    yield
    assert audit(place.open().workspace).problems == []
