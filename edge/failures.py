"""Turns whatever a handler raised into a refusal that is safe to show."""

import structlog
from litestar.exceptions import HTTPException

from domain.errors import NotFound, Refusal, TooLarge
from store.outages import as_outage

logger = structlog.get_logger()


class MethodNotAllowed(Refusal):
    status = 405
    code = "method_not_allowed"


class Fault(Refusal):
    status = 500
    code = "internal"


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if outage := as_outage(error):
        return outage
    if isinstance(error, HTTPException) and error.status_code < 500:
        known = {
            404: NotFound("There is nothing at this address"),
            405: MethodNotAllowed("This address does not take that method"),
            413: TooLarge("The request is too large"),
        }
        return known.get(error.status_code) or Refusal(error.detail)
    if isinstance(error, HTTPException) and "disconnected" in error.detail:
        return Refusal("The request was cut short")
    logger.error("request failed", exc_info=error)
    request_id = structlog.contextvars.get_contextvars().get("request_id")
    return Fault(f"Myelin failed. Its log has the cause, under request id {request_id}")
