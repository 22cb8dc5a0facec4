"""`gate hook NAME`: what the installed hooks call. It imports nothing before it knows which one runs."""

from gate.errors import UsageError

GIT_HOOKS = ("pre-commit", "commit-msg", "pre-push")
AGENT_HOOKS = ("claude", "codex", "cursor", "gemini")


def run_hook(arguments: list[str]) -> int:
    name = arguments[0] if arguments else None
    if name in GIT_HOOKS:
        from gate.cli.git_hooks import run_git_hook

        return run_git_hook(name, arguments[1:])
    if name in AGENT_HOOKS:
        from gate.cli.agent_hook import run_agent_hook

        return run_agent_hook(name, arguments[1:])
    raise UsageError(f"name a hook: {', '.join(GIT_HOOKS + AGENT_HOOKS)}")


def hook(arguments: list[str]) -> int:
    """Run a hook on its host's own input: pre-commit, commit-msg FILE, pre-push REMOTE URL, or an agent's name."""
    return run_hook(arguments)
