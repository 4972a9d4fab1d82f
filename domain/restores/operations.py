from domain.access import the_organisation
from domain.inputs import Input
from domain.operations import Command
from domain.roles import Capability, Rank


class RecordRestore(Input, frozen=True):
    snapshot: str


RECORD_RESTORE = Command(
    name="restores.record",
    help="Record a restore, and end what was issued before it",
    input=RecordRestore,
    output=bool,
    capability=Capability("session.restore", Rank.OWNER),
    resource=the_organisation,
)
