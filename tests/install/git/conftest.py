from tests.git.conftest import found, gate, hooked, policy, repo  # noqa: F401
