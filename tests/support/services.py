"""Services that Myelin does not embed, and the alternative of taking all from containers."""

import os
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx
from minio import Minio

from deploy.embedded.services import free_port
from tests.support.programs import conda_programs
from tests.support.server import eventually

USES_CONTAINERS = os.environ.get("MYELIN_TEST_STACK") == "containers"
USES_CLUSTER = os.environ.get("MYELIN_TEST_STACK") == "cluster"
S3_USER, S3_PASSWORD = "myelin-tests", "myelin-tests-secret"


@contextmanager
def container_stack():
    """Settings that replace each embedded service."""
    from testcontainers.nats import NatsContainer
    from testcontainers.postgres import PostgresContainer
    from testcontainers.redis import RedisContainer

    with ExitStack() as stack:
        postgres = stack.enter_context(PostgresContainer("postgres:18", driver=None))
        nats = stack.enter_context(NatsContainer("nats:2.11", command="--jetstream"))
        valkey = stack.enter_context(RedisContainer("valkey/valkey:9"))
        valkey_address = f"{valkey.get_container_host_ip()}:{valkey.get_exposed_port(6379)}"
        yield {
            "MYELIN_DATABASE_URL": postgres.get_connection_url(),
            "MYELIN_NATS_URL": nats.nats_uri(),
            "MYELIN_VALKEY_URL": f"redis://{valkey_address}",
        }


class S3:
    def __init__(self, address):
        self._address = address
        self.client = Minio(address, S3_USER, S3_PASSWORD, secure=False)

    def new_bucket(self, name):
        self.client.make_bucket(name)
        return f"http://{S3_USER}:{S3_PASSWORD}@{self._address}/{name}"

    def names(self, bucket):
        return [item.object_name for item in self.client.list_objects(bucket, recursive=True)]


@contextmanager
def running_s3(directory):
    if USES_CONTAINERS:
        from testcontainers.minio import MinioContainer

        with MinioContainer(access_key=S3_USER, secret_key=S3_PASSWORD) as container:
            yield S3(container.get_config()["endpoint"])
        return

    address = f"127.0.0.1:{free_port()}"
    minio = conda_programs("minio-server ==2025.01.20.14.49.07") / "minio"
    environment = {
        "HOME": str(directory),
        "MINIO_ROOT_USER": S3_USER,
        "MINIO_ROOT_PASSWORD": S3_PASSWORD,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [minio, "server", "--quiet", "--address", address, directory / "objects"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: _answers(f"http://{address}/minio/health/cluster"))
            yield S3(address)
        finally:
            process.kill()


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False
