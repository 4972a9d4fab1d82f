"""What an operation declares in order to be a tool. Without it, no agent can reach it."""

from dataclasses import dataclass

from domain.roles import Capability


@dataclass(frozen=True)
class Tool:
    # The fields of the input that an agent may give. The rest keep their defaults.
    fields: tuple[str, ...]
    # Where they differ from the operation's own.
    name: str = ""
    help: str = ""
    # Why every call needs a person's approval.
    gate: str = ""
    # Further rights that a call carries, such as reading the kinds that a search finds.
    also: tuple[Capability, ...] = ()
    # Fields of the output, or of its items, that an agent is not given.
    hides: tuple[str, ...] = ()
    # A field of the output with a text that may be too long for one result, and is read in parts.
    long_text: str = ""
    # Its result is the object that the call itself has made, which tells the run nothing new.
    creates: bool = False
    # It lists names, with `hides` covering all text. Names are kept only from the public.
    lists_names: bool = False
