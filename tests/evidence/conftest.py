from tests.memory.conftest import memory, on_day, place, policy, run  # noqa: F401
