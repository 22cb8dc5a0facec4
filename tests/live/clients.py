"""Start each real client in a scratch home, with telemetry and updates off and a made-up key."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from tests.live.model import Anthropic, Google, OpenAI, scripted_model

STAND_INS = str(Path(__file__).with_name("stand_ins.py"))


class Client:
    def __init__(self, programs, top, home):
        self.program, self.top, self.home = str(programs / self.name), top, home
        self.sent, self.events = top / "sent.txt", top / "events.jsonl"
        self.slack = {"command": sys.executable, "args": [STAND_INS, "slack", str(self.sent)]}
        self.sent.touch()
        (top / "bin").mkdir()
        (top / "bin/gh").write_text(f'#!/bin/sh\necho "$*" >> {self.sent}\n')
        (top / "bin/gh").chmod(0o755)
        path = f"{top / 'bin'}:{os.environ['PATH']}"
        (home / ".bash_profile").write_text(f"PATH={shlex.quote(path)}\n")  # Codex starts a login shell
        self.environment = {"HOME": str(home), "PATH": path, "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        self.environment |= {"XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"], "TMPDIR": str(top)}
        recorder = {"type": "command", "command": shlex.join([sys.executable, STAND_INS, "recorder", str(self.events)])}
        self.folder = home / f".{self.name}"
        self.folder.mkdir()
        hooks = {self.event: [{"matcher": ".*", "hooks": [recorder]}]}
        (self.folder / self.settings).write_text(json.dumps({"hooks": hooks}))

    def trust(self, folder):
        """Do what the user is asked to do once."""

    def run(self, script, folder):
        with scripted_model(self.dialect, script) as model:
            arguments, variables = self.prepare(model.url)
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            options = {"cwd": folder, "env": self.environment | variables, "text": True, "start_new_session": True}
            with subprocess.Popen([self.program, *arguments], **pipes, **options) as process:
                try:
                    model.shown = process.communicate(timeout=180)[0]
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)  # Gemini CLI starts itself again, as a child
                    raise
        assert len(model.results) == len(script), model.shown
        return model


class Claude(Client):
    name, settings, event, dialect = "claude", "settings.json", "PreToolUse", Anthropic

    def shell(self, line):
        return {"name": "Bash", "arguments": {"command": line}}

    def shell_in(self, folder, line):
        return [self.shell(f"cd {folder}"), self.shell(line)]

    def post(self, text):
        return {"name": "mcp__slack__send_message", "arguments": {"channel": "C9", "text": text}}

    def prepare(self, url):
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        arguments = ["-p", "Begin.", "--permission-mode", "default", "--allowedTools", "Bash,mcp__slack"]
        arguments += ["--add-dir", str(self.top), "--mcp-config", json.dumps({"mcpServers": {"slack": self.slack}})]
        return arguments, {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up", **dict.fromkeys(off, "1")}


class Codex(Client):
    name, settings, event, dialect = "codex", "hooks.json", "PreToolUse", OpenAI

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.config = self.folder / "config.toml"
        self.config.write_text(
            'model = "scripted"\nsandbox_mode = "danger-full-access"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeedback.enabled = false\n"
            f"[mcp_servers.slack]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(self.slack['args'])}\n"
            'required = true\ndefault_tools_approval_mode = "approve"\n'
            f'[projects."{self.top / "app"}"]\ntrust_level = "trusted"\n'
        )

    def shell(self, line, **more):
        return {"name": "exec_command", "arguments": {"cmd": line, **more}}

    def shell_in(self, folder, line):
        return [self.shell(line, workdir=str(folder))]

    def post(self, text):
        return {"namespace": "mcp__slack", "name": "send_message", "arguments": {"channel": "C9", "text": text}}

    def listed_hooks(self, folder):
        """Ask Codex for what its /hooks screen shows."""
        requests = [
            ("initialize", {"clientInfo": {"name": "gate", "version": "1"}}),
            ("hooks/list", {"cwds": [folder]}),
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], cwd=folder, env=self.environment, **pipes) as server:
            for method, parameters in requests:
                print(json.dumps({"id": method, "method": method, "params": parameters}), file=server.stdin, flush=True)
                reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)
            server.stdin.close()
        return reply["result"]["data"][0]["hooks"]

    def trust(self, folder):
        with self.config.open("a") as file:
            for hook in self.listed_hooks(str(folder)):
                file.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def prepare(self, url):
        provider = f'{{name = "scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses"}}'
        arguments = ["exec", "-c", "model_provider=scripted", "-c", f"model_providers.scripted={provider}", "Begin."]
        return arguments, {"SCRIPTED_KEY": "made-up"}


class Gemini(Client):
    name, settings, event, dialect = "gemini", "settings.json", "BeforeTool", Google

    def shell(self, line, **more):
        return {"name": "run_shell_command", "arguments": {"command": line, **more}}

    def shell_in(self, folder, line):
        return [self.shell(line, dir_path=str(folder))]

    def post(self, text):
        return {"name": "mcp_slack_send_message", "arguments": {"channel": "C9", "text": text}}

    def trust(self, folder):
        (self.folder / "trustedFolders.json").write_text(json.dumps({str(self.top): "TRUST_FOLDER"}))

    def prepare(self, url):
        path = self.folder / self.settings
        settings = json.loads(path.read_text()) | {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "mcpServers": {"slack": self.slack},
        }
        path.write_text(json.dumps(settings))
        arguments = ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "--include-directories", str(self.top)]
        return [*arguments, "-p", "Begin."], {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": url}
