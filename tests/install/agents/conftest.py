from tests.agents.conftest import event, git, project  # noqa: F401
