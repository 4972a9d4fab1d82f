from commands.handlers import answers
from commands.session import Session
from domain.health.operations import SHOW_HEALTH, Health
from projections.search.indexer import read_backlogs
from store import checkpoints, duties


@answers(SHOW_HEALTH)
async def show_health(session: Session, _: object, __: object) -> Health:
    """It must answer also while the projector is behind, so it waits for none."""
    database, standing = session.stores.database, session.snapshot.standing
    reached = {
        "projector": standing.projected,
        "search": sum(
            one.indexed for one in await read_backlogs(database) if one.org == session.org
        ),
        "relay": (await checkpoints.read_checkpoint(database, duties.RELAY, session.org)).position,
    }
    lags = {name: max(standing.position - position, 0) for name, position in reached.items()}
    return Health(standing.position, lags)
