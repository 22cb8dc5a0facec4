"""The lines that the user adds to another tool's files, which we never write."""

from gate.git.repository import PROGRAM_KEY

_IF_INSTALLED = f"if gate=$(git config --local {PROGRAM_KEY}); then"

LEFTHOOK = [
    "pre-commit: {commands: {gate: {run: gate hook pre-commit}}}",
    'commit-msg: {commands: {gate: {run: "gate hook commit-msg {1}"}}}',
    'pre-push: {commands: {gate: {run: "gate hook pre-push {1} {2}", use_stdin: true}}}',
]


def shell_line(hook: str) -> str:
    """It does nothing for a teammate who has not run `gate install git`."""
    call = f'"$gate" hook {hook}' if hook == "pre-commit" else f'"$gate" hook {hook} "$@"'
    if hook == "pre-push":
        # A command below may read the refs too, now or later. Given none, Git LFS uploads nothing and exits 0.
        call = f'refs=$(mktemp) && cat >"$refs" && exec <"$refs" 9<"$refs" && rm "$refs" && {call} <&9'
    return f"{_IF_INSTALLED} {call} || exit; fi"
