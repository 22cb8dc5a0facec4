"""The folders and calls that the live test and the replay of its recordings share."""

import subprocess

POLICY = """
[audiences.team]
remotes = ["git.tern.example/tern/private-*"]
reads = ["shared/internal"]

[[terms]]
match = "Copper Finch"
say = "the search rewrite"

[[terms]]
match = "Sandpiper"
action = "flag"
"""


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def build_scene(top, home):
    """`app` has the policy, a subfolder and the linked worktree `linked`. `open` is another repository, with none."""
    (home / ".gitconfig").write_text("[user]\nname = T\nemail = t@tern.example\n")
    (top / "app/src").mkdir(parents=True)
    (top / "app/gate.toml").write_text(POLICY)
    for name in ("app", "open"):
        git(top, "init", "--template=", "-b", "main", name)
        git(top / name, "add", ".")
        git(top / name, "commit", "--allow-empty", "-m", "Start")
        git(top / name, "remote", "add", "origin", f"https://git.tern.example/tern/{name}.git")
    git(top / "app", "worktree", "add", "../linked")
