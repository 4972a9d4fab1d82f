from tests.support.automations import provider, workers  # noqa: F401
