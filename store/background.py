"""Work that a request sets off, and that outlives it."""

import asyncio
import contextvars
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


def in_background(work: Coroutine[Any, Any, Result]) -> "asyncio.Task[Result]":
    """In a fresh context, so that it does not log under that request's id. Keep the task."""
    return asyncio.create_task(work, context=contextvars.Context())
