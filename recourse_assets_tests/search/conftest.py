import pytest

from recourse_assets.search.exact import driving


@pytest.fixture
def shared_bound(monkeypatch):
    """Everyone counts as hard, and gets no help from the local search."""
    monkeypatch.setattr(driving, "EASY_WORK", 0)
    monkeypatch.setattr(driving, "LOCAL_SHARE", 0)


@pytest.fixture(params=["masks", "shared"])
def either_bound(request):
    if request.param == "shared":
        request.getfixturevalue("shared_bound")
