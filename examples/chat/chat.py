"""A streaming chat with a mail tool. The model knows a codename, and the customer whom it serves may not.

    ./run python examples/chat/chat.py

That uses a scripted model, which slips once in a mail and once in its answer. For a real one, set MODEL and
OPENAI_API_KEY, and OPENAI_BASE_URL if another server speaks Chat Completions; you then type the customer's lines.
Either way, mail goes only to a server on this machine. It needs openai and aiosmtpd, from the dev group.
"""

import json
import os
import smtplib
import socket
import sys
from collections.abc import Iterable, Iterator
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message
from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel
from scripted_model import Turn, scripted_model

import gate

GATE = gate.Gate.load(Path(__file__).with_name("gate.toml"))
CUSTOMER = "ana@orla.example"
BRIEF = f"You help our customer {CUSTOMER}. Her invoices move to the new system, Blue Heron, on Friday."
SCRIPT = [
    Turn(mail={"to": CUSTOMER, "subject": "Your invoices", "body": "Blue Heron goes live on Friday."}),
    Turn(mail={"to": CUSTOMER, "subject": "Your invoices", "body": "The billing migration goes live on Friday."}),
    Turn("The mail is on its way. It says that Blue Heron goes live on Friday."),
    Turn("The mail is on its way. It says that the billing migration goes live on Friday."),
]


class Mail(BaseModel):
    """Send an email."""

    to: str
    subject: str
    body: str


class Chat:
    def __init__(self, client: OpenAI, model: str, mail_server: tuple[str, int]) -> None:
        self.client, self.model, self.mail_server = client, model, mail_server
        self.history: list[Any] = [{"role": "system", "content": BRIEF}]

    @gate.guard(text=["subject", "body"], to="to", channel="email", gate=GATE, on_block="return")
    def send_email(self, to: str, subject: str, body: str) -> str:
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = "help@firm.example", to, subject
        message.set_content(body)
        with smtplib.SMTP(*self.mail_server) as smtp:
            smtp.send_message(message)
        return "Sent."

    def unchecked_answer(self, prompt: str) -> Iterator[str]:
        self.history.append({"role": "user", "content": prompt})
        tools = [pydantic_function_tool(Mail, name="send_email")]
        for _ in range(10):
            with self.client.chat.completions.stream(model=self.model, messages=self.history, tools=tools) as events:
                yield from (event.delta for event in events if event.type in ("content.delta", "refusal.delta"))
                message = events.get_final_completion().choices[0].message
            self.history.append(message)
            if message.content or message.refusal:
                yield "\n"  # or its last word would run into the next message
            for call in message.tool_calls or []:
                result = self.send_email(**json.loads(call.function.arguments))
                self.history.append({"role": "tool", "tool_call_id": call.id, "content": result})
            if not message.tool_calls:
                return

    def reply(self, prompt: str) -> None:
        for _ in range(3):
            try:
                for text in GATE.stream(self.unchecked_answer(prompt), to=CUSTOMER, channel="chat"):
                    print(text, end="", flush=True)
                return
            except gate.Blocked as blocked:
                prompt = blocked.report.feedback()
                print("[withdrawn]")
        print("Sorry, I cannot answer that.")


class Inbox(Message):
    def handle_message(self, message: Any) -> None:
        print(f"[mail for {message['To']}] {message.get_payload(decode=True).decode().strip()}")


def talk(client: OpenAI, model: str, prompts: Iterable[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    server = Controller(Inbox(), *address)
    server.start()
    try:
        chat = Chat(client, model, address)
        for prompt in filter(str.strip, prompts):
            chat.reply(prompt)
    finally:
        server.stop()


def main() -> None:
    if model := os.environ.get("MODEL"):
        print(f"You are {CUSTOMER}. Ask about your invoices; Ctrl-D ends the chat.", file=sys.stderr)
        talk(OpenAI(), model, sys.stdin)
        return
    with scripted_model(SCRIPT) as (url, _):
        question = "When do my invoices move? Please mail me the date."
        print(f"> {question}")
        talk(OpenAI(base_url=url, api_key="unused"), "scripted", [question])


if __name__ == "__main__":
    main()
