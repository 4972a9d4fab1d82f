from msgspec import Struct

from domain.access import the_organisation
from domain.inputs import Input
from domain.operations import Query, Route
from domain.roles import Capability, Rank


class Now(Input, frozen=True):
    pass


class Health(Struct):
    # Of the organisation's log. Its growth is the event rate.
    position: int
    # How many events each consumer of the log has yet to take.
    lags: dict[str, int]


SHOW_HEALTH = Query(
    name="health.show",
    help="Show how far the log has come, and how far behind its consumers are",
    input=Now,
    output=Health,
    capability=Capability("health.read", Rank.MEMBER),
    resource=the_organisation,
    routes=(Route("GET", "/health"),),
)
