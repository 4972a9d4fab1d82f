"""One JSON object a line on standard error, from Myelin and its libraries alike."""

import logging

import msgspec
import structlog
from structlog.typing import Processor

from store.standard_error import write_line


class _StandardError:
    debug = info = warning = error = exception = critical = staticmethod(write_line)


def configure_logging() -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # Plain tracebacks: one with local variables would put users' text in the log.
        structlog.processors.format_exc_info,
    ]
    encoder = msgspec.json.Encoder(enc_hook=repr)
    structlog.configure(
        processors=[*shared, lambda _, __, event: encoder.encode(event)],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: _StandardError(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared, processor=structlog.processors.JSONRenderer()
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
