"""Run the commands and examples of README.md and docs/, and follow their links.

Each page runs from top to bottom in a process of its own, with the installed command. It starts in `~/work`, an empty
folder of a scratch home in which git knows a user and the branch `main`. A page that mentions `examples/` finds a copy
of that folder there. A block's opening fence says what is done with it:

    ```toml title="gate.toml"   In any language: is written to that file (`~/` works, folders are made).
                                With `append` as well, it is added to the file's end.
    ```toml                     Must load as a policy.
    ```console                  Each `$ ` line is run by bash, and `cd` and `export` last for the rest of the page.
                                A command goes on after a closing backslash or `|`, and to the end of a here-document.
                                The lines below it are its whole output, standard error included. It must exit 0,
                                unless the next command is `echo $?`.
    ```console exit=1           The same, but the block's last command must exit 1.
    ```sh                       Is run as one script, which must succeed. Its output is not compared.
    ```python                   Is run. The blocks of a page share their names.
    ```text output              Is all that the python or sh block before it printed.
    ```sh no-run="the reason"   In any language: is left alone.

Blocks of text, json, yaml and markdown are illustrations. In shown output `...` stands for any text, line breaks
included; the home folder reads `/home/you`; and blank lines and spaces at the ends of lines do not count. A block
inside an HTML comment is run like any other, which suits set-up that nobody needs to see, such as a loopback server.

Run one page with `pytest tests/test_docs.py -k reference/policy`.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

import gate

ROOT = Path(__file__).resolve().parent.parent
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = sorted(page for folder in ("bench", "hooks", "patterns") for page in ROOT.glob(f"{folder}/**/README.md"))
ILLUSTRATIONS = {"text", "json", "yaml", "markdown"}
FENCE = re.compile(r"^( *)(`{3,})([^`\n]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*<<-?'?(\w+)'?.*\n(?s:.*?)^\2$|(?:.*[\\|]\n)*.*)\n", re.MULTILINE)
GIT_SETTINGS = "[user]\nname = Sam\nemail = sam@firm.example\n[init]\ndefaultBranch = main\n"


class Block(NamedTuple):
    line: int
    language: str
    options: dict[str, str]
    text: str


def blocks(page):
    for fence in FENCE.finditer(page):
        language, *words = shlex.split(fence[3]) or [""]
        options = dict(word.partition("=")[::2] for word in words)
        yield Block(page.count("\n", 0, fence.start()) + 1, language, options, textwrap.dedent(fence[4]))


def compare(shown, printed):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())

    printed = printed.replace(str(Path.home()), "/home/you")
    pattern = ".*".join(re.escape(piece.strip("\n")) for piece in tidy(shown).split("..."))
    assert re.fullmatch(pattern, tidy(printed), re.DOTALL), f"the page shows:\n{shown}\nbut it printed:\n{printed}"


def bash(script, last_status=0):
    """Return a script's exit code and output, and take over the folder and the variables that it ends with."""
    with tempfile.NamedTemporaryFile() as saved:
        done = subprocess.run(
            ["bash", "-c", f"trap 'env -0 > {saved.name}' EXIT; (exit {last_status}); {script}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        variables = dict(entry.split("=", 1) for entry in os.fsdecode(saved.read()).split("\0") if entry)
    assert variables, done.stdout
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(variables["PWD"])
    return done.returncode, done.stdout


def run_console(block):
    before, *pieces = COMMAND.split(block.text)
    assert not before, "a console block starts with `$ `"
    commands, outputs = pieces[::3], pieces[2::3]
    status = 0
    for command, shown, following in zip(commands, outputs, [*commands[1:], None], strict=True):
        status, printed = bash(command, status)
        compare(shown, printed)
        expected = 0 if following else int(block.options.get("exit", 0))
        assert status == expected or following == "echo $?", f"`{command}` exited {status}:\n{printed}"


def run_block(block, names, last_printed):
    """Do what the block's fence asks for, and return what a script printed."""
    assert block.options.keys() <= {"title", "append", "exit", "output", "no-run"}, "the fence has an unknown option"
    if "no-run" in block.options:
        assert block.options["no-run"], "no-run needs a reason"
    elif "title" in block.options:
        path = Path(block.options["title"]).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if "append" in block.options else "w", encoding="utf-8") as file:
            file.write(block.text)
    elif "output" in block.options:
        compare(block.text, last_printed)
    elif block.language == "toml":
        with tempfile.NamedTemporaryFile(dir=".", suffix=".toml") as policy:
            Path(policy.name).write_text(block.text, "utf-8")
            gate.Gate.load(policy.name)
    elif block.language == "console":
        run_console(block)
    elif block.language == "sh":
        status, printed = bash(f"set -e\n{block.text}")
        assert status == int(block.options.get("exit", 0)), f"it exited {status}:\n{printed}"
        return printed
    elif block.language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(block.text, names)
        return output.getvalue()
    else:
        assert block.language in ILLUSTRATIONS, "the fence names no language that is known here"
    return ""


def run_page(page):
    names, printed = {"__name__": "__main__"}, ""
    for block in blocks(page.read_text("utf-8")):
        try:
            printed = run_block(block, names, printed)
        except Exception as error:
            error.add_note(f"in the block at {page}:{block.line}")
            raise


def try_page(page, home):
    folder = home / "work"
    folder.mkdir()
    (home / ".gitconfig").write_text(GIT_SETTINGS)
    if "examples/" in page.read_text("utf-8"):
        shutil.copytree(ROOT / "examples", folder / "examples")
    command = [sys.executable, "-P", __file__, page]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    text = re.sub(r"(`+).*?\1", "", prose(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", MANUAL, ids=page_name)
def test_a_page_s_examples_do_what_it_shows(page, home):
    for program in re.findall(r"(?m)^\$ (curl|node) ", page.read_text("utf-8")):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    done = try_page(page, home)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)


@pytest.mark.parametrize("page", MANUAL + OTHER_PAGES, ids=page_name)
def test_a_page_s_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("console\n$ echo one\ntwo", "but it printed"),
        ("console\n$ false", "exited 1"),
        ("console exit=1\n$ true", "exited 0"),
        ("python\nprint(1)\n```\n```text output\n2", "but it printed"),
        ("toml\nversion = 1\nstrikt = true", "strikt"),
        ("bash\ntrue", "no language"),
    ],
)
def test_a_wrong_example_fails_its_page(block, cause, write, home):
    done = try_page(write("page.md", f"```{block}\n```\n"), home)
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_missing_page_or_heading_is_a_broken_link(write):
    page = write("page.md", "# The `top`\n[a](#the-top) [b](page.md#end) [c](gone.md) `[d](code)`\n")
    assert list(broken_links(page)) == ["page.md#end", "gone.md"]


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
