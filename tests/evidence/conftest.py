from tests.memory.conftest import memory, on_day, policy, run  # noqa: F401
