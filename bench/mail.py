"""Time a 10 MB mail with attachments, and measure the memory that a mailbox needs as it grows.

uv run python bench/mail.py
"""

import io
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path

from workload import made_up_terms

import gate

WORDS = (
    "the of and to in that for with on we our will next quarter report figures team customer order delivery review "
    "meeting plan budget contract schedule agreed after before week supplier results growth costs price office"
)
LEAK = "Amber Kestrel"
rng = random.Random(4)


def prose(words: int) -> str:
    return " ".join(rng.choices(WORDS.split(), k=words)).capitalize() + "."


def pdf(pages: list[list[str]]) -> bytes:
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    writer = PdfWriter()
    font = DictionaryObject({NameObject("/BaseFont"): NameObject("/Courier")})
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        (stream := DecodedStreamObject()).set_data(f"BT /F 9 Tf 12 TL ({') Tj T* ('.join(lines)}) Tj ET".encode())
        page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def large_mail() -> bytes:
    """A report, a deck with a photo, 50,000 cells, a PDF of 50 pages and a CSV export. Each holds the leak once."""
    import docx  # late, so that they add nothing to the mailbox figures
    import openpyxl
    import pptx
    from PIL import Image

    report, deck, book = docx.Document(), pptx.Presentation(), openpyxl.Workbook()
    for text in [*(prose(60) for _ in range(2_000)), LEAK]:
        report.add_paragraph(text)
    for text in [*(prose(80) for _ in range(59)), LEAK]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = prose(5), text
    Image.frombytes("RGB", (1200, 1100), rng.randbytes(3 * 1200 * 1100)).save(photo := io.BytesIO(), "PNG")
    slide.shapes.add_picture(photo, 0, 0)
    for number in range(10_000):
        book.active.append([number, prose(4), rng.randrange(10_000), rng.random(), prose(2)])
    book.active.append([LEAK])

    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "ada@mill.example", "bo@client.example", "Results"
    paragraphs = [prose(60) for _ in range(200)]
    mail.set_content("\n\n".join(paragraphs))
    mail.add_alternative("".join(f'<p style="margin:0">{text}</p>' for text in paragraphs), subtype="html")
    for name, document in {"report.docx": report, "deck.pptx": deck, "cells.xlsx": book}.items():
        document.save(file := io.BytesIO())
        mail.add_attachment(file.getvalue(), "application", "octet-stream", filename=name)
    pages = [[prose(14) for _ in range(45)] for _ in range(49)]
    mail.add_attachment(pdf([*pages, [LEAK]]), "application", "pdf", filename="terms.pdf")
    rows = "".join(f"{number},{prose(12)}\n" for number in range(31_000))
    mail.add_attachment((rows + LEAK).encode(), "text", "csv", filename="export.csv")
    return mail.as_bytes()


def time_large_mail(policy: Path) -> None:
    checker, data, times = gate.Gate.load(policy), large_mail(), []
    for _ in range(3):
        start = time.process_time()
        report = checker.check(data)
        times.append(time.process_time() - start)
    places = [finding.part for finding in report.findings if finding.rule.startswith("term")]
    assert len(places) == 5, places
    print(f"{len(data) / 1e6:.1f} MB mail: {statistics.median(times):.2f} s of CPU; found in {'; '.join(places)}")


def measure_mailbox(policy: Path, messages: int) -> None:
    with (path := policy.with_name("sent.mbox")).open("w") as mailbox:
        for number in range(messages):
            mailbox.write(f"From ada@mill.example Mon Mar  1 10:00:00 2027\nTo: reader{number}@client.example\n")
            mailbox.write(f"Subject: {prose(5)}\n\n{prose(300)} {'' if number % 100 else LEAK}\n\n")
    command = [sys.executable, "-m", "gate", "check", "--policy", policy, "--format", "json", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        blocked = sum(b'"verdict": "block"' in line for line in process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    assert blocked == messages // 100, blocked
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(f"mailbox of {messages:,} messages: peak {peak:.0f} MB, {usage.ru_utime + usage.ru_stime:.1f} s of CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        (policy := Path(folder, "gate.toml")).write_text('version = 1\ninclude = ["terms.txt"]\n')
        Path(folder, "terms.txt").write_text("\n".join([LEAK, *made_up_terms(9_999)]))
        subprocess.run(
            [sys.executable, "-m", "gate", "check", "--policy", policy], input=b"", capture_output=True, check=True
        )  # fills the cache
        # The mailboxes come first: a child's peak counts the memory of the process that started it.
        for messages in (1_000, 10_000):
            measure_mailbox(policy, messages)
        time_large_mail(policy)


if __name__ == "__main__":
    main()
