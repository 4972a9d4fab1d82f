"""The mirror of platform/api."""

from tests.support.server import eventually

MIRRORS = "/repos/platform%2Fapi/mirrors"


def settled(person):
    def last_outcome():
        (mirror,) = person.get(MIRRORS)["items"]
        return mirror if mirror["status"] != "pending" else None

    return eventually(last_outcome)
