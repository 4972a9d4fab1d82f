"""Reads a page's forms, and what a browser would send for each of their buttons."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

Attributes = dict[str, str]


@dataclass
class Control:
    # A text area's text and a list's chosen option stand in `value`, as an input's does.
    attributes: Attributes
    kind: str
    options: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def value(self) -> str:
        return self.attributes.get("value", "")


@dataclass
class Submission:
    address: str
    # With the button that is pressed, and no other.
    controls: list[Control]

    def value_of(self, name: str) -> str:
        return {control.name: control.value for control in self.controls}.get(name, "")


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms: dict[str, Attributes] = {}
        self.controls: list[Control] = []
        self._form = ""
        self._area: Attributes | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self._form = given.get("id", str(len(self.forms)))
            self.forms[self._form] = given
        elif tag in ("input", "button", "textarea", "select"):
            kind = given.get("type", {"input": "text", "button": "submit"}.get(tag, tag))
            self.controls.append(Control({"form": self._form, **given}, kind))
            self._area = self.controls[-1].attributes if tag == "textarea" else None
        elif tag == "option" and self.controls and self.controls[-1].kind == "select":
            chosen = self.controls[-1]
            chosen.options.append(given.get("value", ""))
            if "selected" in given or "value" not in chosen.attributes:
                chosen.attributes["value"] = chosen.options[-1]
            # Without a value, an option's text is sent.
            self._area = None if "value" in given or chosen.value else chosen.attributes

    def handle_data(self, data: str) -> None:
        if self._area is not None:
            self._area["value"] = self._area.get("value", "") + data

    def handle_endtag(self, tag: str) -> None:
        self._area = None
        if tag == "form":
            self._form = ""


def submissions_in(page: str, address: str) -> list[Submission]:
    reader, found = _Reader(), []
    reader.feed(page)
    usable = [control for control in reader.controls if "disabled" not in control.attributes]
    for identity, form in reader.forms.items():
        if form.get("method") != "post":
            continue
        own = [control for control in usable if control.attributes["form"] == identity]
        fields = [control for control in own if control.name and control.kind != "submit"]
        buttons = [
            one for one in own if one.kind == "submit" and "formmethod" not in one.attributes
        ]
        if not buttons and any(control.kind != "hidden" for control in fields):
            # A script sends it when a field changes.
            buttons = [Control({}, "submit")]
        for button in buttons:
            target = urljoin(address, button.attributes.get("formaction", form.get("action", "")))
            found.append(Submission(target, [*fields, button]))
    return found
