import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import gate
from gate.system.locks import Lock, fork_barrier

FACT = "Quillfeather pays 41,500 for zymurgy consulting"

FORKING = f"""
import os, signal, threading, time, gate

def check():
    return gate.check({FACT!r}).ok

def keep_checking():
    while True:
        check()
        gate.Memory().open("personal").recall()

for _ in range(2):
    threading.Thread(target=keep_checking, daemon=True).start()
while "check" not in vars(gate):
    time.sleep(0.001)
for _ in range(12):  # the first forks come while the threads are still importing and indexing
    time.sleep(0.01)
    if not os.fork():
        signal.alarm(40)
        os._exit(10 if check() else 11)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
os._exit(0)
"""

OUTLASTED = """
import os, threading, gate
from gate.system import locks

shared, locks.FORK_PATIENCE = gate.Gate.from_dict({}), 0.01
thread = threading.Thread(target=locks.fork_barrier.__enter__)
thread.start()
thread.join()
if os.fork():
    os.wait()
try:
    print(shared.check("Hello").verdict, flush=True)
except gate.GateError as error:
    print(error, flush=True)
"""

AMID_A_PDF = """
import os, threading, time, gate
from gate.system import locks

shared, locks.FORK_PATIENCE, inside = gate.Gate.from_dict({}), 10, threading.Event()
from gate.formats.pdf import pdfium
import logging

def read():
    with locks.fork_barrier:
        inside.set()
        time.sleep(0.3)  # the fork is waiting by then
        logging.getLogger("pypdf")
        with pdfium._locked("a.pdf"):
            pass

threading.Thread(target=read).start()
inside.wait()
if os.fork():
    os.wait()
print(shared.check("Hello").verdict, flush=True)
os._exit(0)
"""


def printed_by(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120).stdout


def test_a_child_that_is_forked_while_other_threads_check_can_check(write):
    write("gate.toml", 'version = 1\n[[documents]]\npaths = ["notes/*.md"]\ncontext = "personal"')
    for number in range(40):
        write(f"notes/{number}.md", f"The harbour bid number {number} rests on a dredging permit that lapses in May.")
    gate.Memory().open("personal").add(FACT)
    assert printed_by(FORKING).split() == ["11"] * 12


def test_a_fork_that_could_not_wait_gives_the_child_an_error_and_leaves_the_parent_working():
    child, parent = printed_by(OUTLASTED).splitlines()
    assert "forked in the middle" in child
    assert parent == "pass"


def test_a_waiting_fork_holds_no_lock_that_a_thread_needs_to_finish_its_pdf():
    assert printed_by(AMID_A_PDF).split() == ["pass", "pass"]


def test_a_lock_gives_up_at_its_deadline_and_works_afterwards():
    lock = Lock("the kettle", 0.01)

    def use():
        with lock:
            return "used"

    with ThreadPoolExecutor(1) as pool:
        with lock, pytest.raises(gate.GateError, match="held the kettle"):
            pool.submit(use).result()
        assert pool.submit(use).result() == "used"


def test_a_fork_waits_for_the_files_that_a_guard_reads_but_not_for_the_users_code(write):
    inside = {}

    def note(step):
        inside[step] = bool(fork_barrier._depths)

    class Attachment:
        def __fspath__(self):
            note("reading")
            return str(write("a.txt", "Hello"))

    gate.guard(text="body", gate=gate.Gate.from_dict({}))(lambda body: note("sending"))(Attachment())
    reviewer = [sys.executable, "-c", """print('{"findings": []}')"""]
    gate.review("Hello", command=reviewer, gate=gate.Gate.from_dict({}), on_output=lambda *_: note("listening"))
    assert inside == {"reading": True, "sending": False, "listening": False}
