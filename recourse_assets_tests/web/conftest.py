import pytest

from recourse_assets_tests.web import lender


@pytest.fixture(scope="package")
def planner():
    return lender.planner()


@pytest.fixture
def issued():
    return []


@pytest.fixture
def service(planner, issued):
    return lender.home_service(planner, issued)


@pytest.fixture
def client(service):
    return lender.client_of(service)
