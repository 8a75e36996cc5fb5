"""A small program that plays Claude Code in a pane, for tests that need only some peer or some driver.

It starts at once and takes almost no processor time. It draws an input box, writes a status file and a
transcript as Claude Code does, and asks the rig's scripted model. tests/contract holds the real agent to
the same behaviour. It uses only the standard library.
"""

import codecs
import http.client
import itertools
import json
import os
import re
import signal
import subprocess
import termios
import tty
import uuid
from pathlib import Path

_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|.", re.DOTALL)
_UNFINISHED_KEY = re.compile(r"\x1b(\[[0-?]*[ -/]*)?")
_ATTACHED_FILE = re.compile(r'(?<!\\)@"([^"]+)"')
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class InputBox:
    """The draft that keys and bracketed pastes build up."""

    def __init__(self):
        self.draft = ""
        self._unread = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def feed(self, data):
        """Yield each prompt that these bytes send. They may end inside a paste or an escape sequence."""
        self._unread += self._decoder.decode(data)
        while self._unread and not _UNFINISHED_KEY.fullmatch(self._unread):
            if self._unread.startswith(_PASTE_START):
                if _PASTE_END not in self._unread:
                    return
                pasted, _, self._unread = self._unread.removeprefix(_PASTE_START).partition(_PASTE_END)
                self.draft += pasted
                continue
            key = _KEY.match(self._unread)[0]
            self._unread = self._unread.removeprefix(key)
            if key in ("\r", "\n") and self.draft:
                prompt = self.draft
                self.draft = ""
                yield prompt
            elif key == "\x15":  # Ctrl-U
                self.draft = ""
            elif key.isprintable():
                self.draft += key

    def input_line(self):
        """Return the draft's first line, with a label in place of any further lines."""
        first, *others = self.draft.split("\n")
        return f"{first} [Pasted text +{len(others)} lines]" if others else first


class McpServer:
    """The crossagent server that Claude Code's config names, on a pipe."""

    def __init__(self):
        entry = json.loads((Path.home() / ".claude.json").read_text())["mcpServers"]["crossagent"]
        self._process = subprocess.Popen(
            [entry["command"], *entry["args"]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._ids = itertools.count()
        client = {"name": "claude-code", "version": "0"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool, arguments):
        """Call a tool and return the text of its result."""
        return self._request("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    def _request(self, method, **params):
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=params)
        for message in map(json.loads, self._process.stdout):
            if message.get("id") == request_id:
                return message["result"]

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


class ApiError(Exception):
    """The model answered with an HTTP error. The arguments are its status and its body."""


class StandIn:
    """The screen, the files and the turns of the stand-in. Keys that come during a turn wait for its end."""

    def __init__(self):
        self.input_box = InputBox()
        self._server = None
        self._dialog = ""
        self.start_conversation()

    def run(self):
        """Take over the terminal and answer prompts until the pane closes."""
        signal.signal(signal.SIGWINCH, lambda *_: self.draw())
        signal.signal(signal.SIGCONT, lambda *_: self._take_terminal())
        self._take_terminal()
        while keys := self.read_keys():
            for prompt in self.input_box.feed(keys):
                if prompt.strip() == "/clear":
                    self.start_conversation()
                elif prompt.strip() == "/clear late":  # as Copilot CLI may, which loses the next prompt
                    self._drops_prompt = True
                elif self._drops_prompt:
                    self.start_conversation()
                else:
                    self.take_turn(prompt)
            self.draw()

    def read_keys(self):
        """Wait for keys and return them."""
        return os.read(0, 1 << 20)

    def start_conversation(self):
        """Forget all that was said, and begin a new transcript."""
        self._messages = []
        self._drops_prompt = False
        self._history = ["A stand-in for Claude Code"]
        self.transcript = Path.home() / f".claude/projects/stand-in/{uuid.uuid4()}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.transcript.touch()
        self._write_status("idle")

    def take_turn(self, prompt):
        """Have the model answer a prompt, and record the turn in the transcript."""
        self._write_status("busy")
        self._record(type="user", origin={"kind": "human"}, message={"content": prompt})
        self._show(prompt)
        content = [{"type": "text", "text": prompt}]
        for path in filter(Path.is_file, map(Path, _ATTACHED_FILE.findall(prompt))):
            content.append({"type": "text", "text": f"<system-reminder>\n{path.read_bytes().decode()}"})
            self._record(type="attachment", attachment={"type": "file", "filename": str(path)})
        try:
            self._messages = self._converse([*self._messages, {"role": "user", "content": content}])
        except ApiError as error:
            status, body = error.args
            message = {"content": f"API Error: {status} {body}"}
            self._record(type="assistant", isApiErrorMessage=True, apiErrorStatus=status, message=message)
        self._record(type="system", subtype="turn_duration")
        self._write_status("idle")

    def _converse(self, messages):
        """Ask the model and run its tool calls until it makes no more. Return the whole conversation."""
        while True:
            blocks = self.ask_model(messages)
            usage = {"input_tokens": 10, "output_tokens": 10}
            step = {"id": uuid.uuid4().hex, "model": "scripted", "content": blocks, "usage": usage}
            self._record(type="assistant", message=step)
            self._show("".join(block.get("text", "") for block in blocks))
            messages.append({"role": "assistant", "content": blocks})
            results = [
                {"type": "tool_result", "tool_use_id": block["id"], "content": self._run_tool(block)}
                for block in blocks
                if block["type"] == "tool_use"
            ]
            if not results:
                return messages
            messages.append({"role": "user", "content": results})
            self._record(type="user", message={"content": results}, toolUseResult={})

    def ask_model(self, messages):
        """Return the content blocks of the scripted model's next message."""
        body = {"model": "scripted", "messages": messages, "tools": [{"name": "Read"}, {"name": "Bash"}]}
        connection = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
        connection.request("POST", "/v1/messages", json.dumps(body))
        with connection.getresponse() as response:
            if response.status != 200:
                raise ApiError(response.status, response.read().decode())
            events = [json.loads(line[5:]) for line in response if line.startswith(b"data:")]
        blocks = []
        for event in events:
            delta = event.get("delta", {})
            if "content_block" in event:
                blocks.append(event["content_block"])
            elif "text" in delta:
                blocks[-1]["text"] += delta["text"]
            elif "partial_json" in delta:  # the rig sends a call's arguments in one piece
                blocks[-1]["input"] = json.loads(delta["partial_json"])
        return blocks

    def _run_tool(self, call):
        arguments = call["input"]
        if call["name"] == "Read":
            return Path(arguments["file_path"]).read_text()
        if call["name"] == "Bash":
            self._wait_for_permission()
            done = subprocess.run(arguments["command"], shell=True, input="", capture_output=True, text=True)
            return done.stdout + done.stderr
        self._server = self._server or McpServer()
        return self._server.call(call["name"], arguments)

    def _wait_for_permission(self):
        self._write_status("waiting", waitingFor="permission prompt")
        self._dialog = "Do you want to proceed?"
        self.draw()
        while os.read(0, 1) not in (b"\r", b"\n", b""):
            pass
        self._dialog = ""
        self._write_status("busy")
        self.draw()

    def _record(self, **record):
        with self.transcript.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def _write_status(self, status, **details):
        """Replace the status file in one step, so that no reader sees half of it."""
        path = Path.home() / f".claude/sessions/{os.getpid()}.json"
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_suffix(".new")
        unfinished.write_text(json.dumps({"sessionId": self.transcript.stem, "status": status, **details}))
        unfinished.replace(path)

    def _take_terminal(self):
        tty.setcbreak(0, termios.TCSANOW)
        os.write(1, b"\x1b[?1049h\x1b[?2004h\x1b[?7l")  # the other screen, bracketed pastes, no wrapping
        self.draw()

    def _show(self, text):
        self._history = [*self._history, *text.split("\n")][-100:]
        self.draw()

    def draw(self):
        """Draw the end of the conversation, and under it the dialog or the input box."""
        columns, height = os.get_terminal_size(1)
        draft_rows = _wrapped(self.input_box.input_line(), columns - 3)
        rule = "─" * (columns - 1)
        box = [rule, f"❯\xa0{draft_rows[0]}", *(f"  {row}" for row in draft_rows[1:])]
        history = [f"  {row}" for line in self._history for row in _wrapped(line, columns - 3)]
        rows = [*history, *([self._dialog] if self._dialog else box)][1 - height :]
        # Each row is cleared first: tmux's memory grows when a rule is drawn over other text.
        frame = "\r\n".join(f"\x1b[K{row}" for row in rows)
        # The cursor is saved at the end of the draft, and goes back there once the last rule is drawn.
        os.write(1, f"\x1b[H{frame}\x1b7\r\n\x1b[J{rule}\x1b8".encode())


def _wrapped(line, width):
    """Cut a line into rows that hold no control characters. An empty line gives one row."""
    line = _CONTROL_CHARACTER.sub(" ", line)
    return [line[start : start + width] for start in range(0, len(line), width)] or [""]


if __name__ == "__main__":
    StandIn().run()
