"""Send one deck to a colleague and to a client, through a mail server on this machine.

Run it with `./run python examples/send_mail.py`. It needs aiosmtpd and python-pptx, from the dev group.
"""

import io
import socket
from email.message import EmailMessage

from aiosmtpd.controller import Controller
from pptx import Presentation

import gate
from gate.smtp import SMTP

POLICY = {
    "version": 1,
    "audiences": {"team": {"addresses": ["*@mill.example"], "reads": ["shared/internal"]}},
    "terms": [{"match": "Amber Kestrel", "say": "the new pricing"}],
}


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(envelope)
        return "250 OK"


def mail_with_deck(to: str) -> EmailMessage:
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text = "Spring review"
    slide.notes_slide.notes_text_frame.text = "Do not bring up Amber Kestrel yet."
    deck.save(file := io.BytesIO())

    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "ada@mill.example", to, "Spring review"
    message.set_content("The slides are attached.")
    message.add_attachment(file.getvalue(), "application", "octet-stream", filename="review.pptx")
    return message


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    server = Controller(inbox := Inbox(), *address)
    server.start()
    recipients = ["cy@mill.example", "bo@client.example"]
    try:
        with SMTP(*address, gate=gate.Gate.from_dict(POLICY)) as smtp:
            for to in recipients:
                try:
                    smtp.send_message(mail_with_deck(to))
                    print(f"{to}: sent")
                except gate.Blocked as blocked:
                    for finding in blocked.report.findings:
                        print(f'{to}: blocked, "{finding.text}" in {finding.part}')
    finally:
        server.stop()
    print(f"The server received {len(inbox)} of {len(recipients)} messages.")


if __name__ == "__main__":
    main()
