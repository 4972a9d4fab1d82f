"""Reads what a step prints, and obeys the workflow commands in it."""

import codecs
import re

from runners.ci.journal import Journal

MAX_COMMAND_LENGTH = 256 << 10
# Each costs a search through all later output.
MAX_MASKING_COST = 10_000
MAX_OUTPUTS_LENGTH = 1 << 20

_COMMAND = re.compile(r"^[ \t]*::([\w-]+)(?: (.*?))?::(.*?)\r?\n", re.MULTILINE)
_ESCAPE = re.compile("%(25|0D|0A|3A|2C)")
_DATA_ESCAPE = re.compile("%(25|0D|0A)")
_SHOWN = ("group", "error", "warning", "notice")
_IGNORED = ("debug", "echo", "save-state", "add-matcher", "remove-matcher")


class OutputReader:
    def __init__(self, journal: Journal) -> None:
        self.outputs: dict[str, str] = {}
        # Why the step fails whatever its exit status.
        self.fault: str | None = None
        self._journal = journal
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._partial = ""
        self._outputs_length = 0
        self._resumes_at: str | None = None

    def feed(self, content: bytes) -> None:
        lines, newline, self._partial = (self._partial + self._decoder.decode(content)).rpartition(
            "\n"
        )
        self._read(lines + newline)
        if len(self._partial) > MAX_COMMAND_LENGTH:
            if self._partial.lstrip().startswith("::add-mask::"):
                self.fault = "A value is too long to be masked"
            elif not self.fault:
                self._journal.write(self._partial)
            self._partial = ""

    def close(self) -> None:
        if rest := self._partial + self._decoder.decode(b"", final=True):
            self._read(f"{rest}\n")
        self._partial = ""

    def _read(self, lines: str) -> None:
        shown = 0
        for command in _COMMAND.finditer(lines) if "::" in lines else ():
            if self.fault:
                return
            self._journal.write(lines[shown : command.start()])
            is_obeyed = self._obey(*self._parts(command))
            shown = command.end() if is_obeyed else command.start()
        # What follows a mask that could not be set may hold its secret.
        if not self.fault:
            self._journal.write(lines[shown:])

    def _parts(self, command: re.Match[str]) -> tuple[str, str, str]:
        """What will be shown is redacted first: split or unescaped, a secret is not recognised."""
        is_shown = command[1] in _SHOWN
        found = _COMMAND.match(self._journal.redactor.redact(command[0])) if is_shown else command
        return (found[1], found[2] or "", found[3]) if found else (command[1], "", "***")

    def _obey(self, name: str, listed: str, data: str) -> bool:
        if self._resumes_at is not None:
            if name != self._resumes_at:
                return False
            self._resumes_at = None
            return True
        journal, message = self._journal, _unescape(_DATA_ESCAPE, data)
        pairs = (each.partition("=") for each in listed.split(","))
        properties = {key.strip(): _unescape(_ESCAPE, value) for key, _, value in pairs}
        match name:
            case "add-mask" if journal.redactor.cost + len(message.splitlines()) > MAX_MASKING_COST:
                self.fault = "Too many values are masked"
            case "add-mask":
                for spelling in {message, data}:
                    journal.redactor.add(spelling)
            case "group":
                journal.start_group(message)
            case "endgroup":
                journal.end_group()
            case "error" | "warning" | "notice":
                number = properties.get("line", "")
                line = int(number) if number.isdecimal() and len(number) < 10 else None
                title, file = properties.get("title", ""), properties.get("file", "")
                journal.annotate(name, message, title, file, line)
            case "set-output" if self._outputs_length > MAX_OUTPUTS_LENGTH:
                self.fault = f"A step's outputs are over {MAX_OUTPUTS_LENGTH:,} characters"
            case "set-output":
                if message != data and journal.redactor.reveals(data):
                    self._obey("add-mask", "", data)
                self._outputs_length += len(listed) + len(message)
                self.outputs[properties.get("name", "")] = message
            case "stop-commands":
                self._resumes_at = message
            case "set-env" | "add-path":
                self.fault = f"::{name}:: is not supported. Write to GITHUB_ENV or GITHUB_PATH"
            case _:
                return name in _IGNORED
        return True


def _unescape(escapes: re.Pattern[str], text: str) -> str:
    return escapes.sub(lambda escape: chr(int(escape[1], 16)), text)
