import pytest

from gate.memory.store import backend_for
from gate.policy.model import StoreLocation
from tests.memory.test_store_contract import PRICE, SETTINGS, fill, grant, record


@pytest.fixture
def place(postgres_url):
    return f'url = "{postgres_url}"'


@pytest.fixture
def location(postgres_url):
    return StoreLocation(postgres_url, required=False, foreign=False)


@pytest.fixture
def store(location):
    """It has a fact, a vector, a grant and an event of the owner's and of each of two users', and one common fact."""
    store = backend_for(location).open_store(location, SETTINGS)
    for user in (None, "ada", "bo"):
        name, view = user or "owner", store.for_user(user) if user else store
        fill(view, record(name, "personal", PRICE, user=user), grants=[grant(f"{name}-g", "personal", user=user)])
        with view.writing() as held:
            held.set_vectors("small", {name: b"vector"})
        assert view.log("2030-01-01", "recall", records=[name])
    fill(store, record("common", "shared/x", PRICE))
    return store


@pytest.fixture
def guard(location):
    return backend_for(location).open_guard(location, SETTINGS)


@pytest.fixture
def client(postgres_url):
    """Another program, connected as the product's role."""
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection
