"""Takes the terms of erased text out of the index."""

from collections.abc import Sequence

from store.database import Held

_HOLDS_ANY = "(title_keys && %(keys)s::text[] OR body_keys && %(keys)s::text[])"


async def forget_keys(held: Held, org: str, keys: Sequence[str]) -> list[tuple[str, str]]:
    """Gives the type and id of each document that also holds other text."""
    given = {"org": org, "keys": list(keys)}
    await held.rows(
        f"DELETE FROM search_texts WHERE org = %(org)s AND {_HOLDS_ANY}"
        " AND title_keys || body_keys <@ %(keys)s::text[]",
        given,
    )
    cleared = ", ".join(
        f"{field}{part} = CASE WHEN {field}_keys && %(keys)s::text[] THEN NULL"
        f" ELSE {field}{part} END"
        for field in ("title", "body")
        for part in ("", "_clues")
    )
    rows = await held.rows(
        f"UPDATE search_texts SET {cleared} WHERE org = %(org)s AND {_HOLDS_ANY}"
        " RETURNING type, id",
        given,
    )
    return [(kind, identity) for kind, identity in rows]
