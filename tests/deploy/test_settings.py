import pytest
from urllib3.exceptions import MaxRetryError

from runners.ci.settings import read_runner_settings
from store.settings import SetupError
from store.shelves import BucketShelf, checking_bucket


def test_a_wrong_setting_of_the_ci_runner_is_named():
    with pytest.raises(SetupError, match="MYELIN_RUNNER_JOBS is wrong: it must be a whole number"):
        read_runner_settings({"MYELIN_RUNNER_JOBS": "two"})


def test_a_bucket_that_does_not_answer_at_a_start_is_named_with_the_cause(monkeypatch):
    def give_up(*_):
        raise MaxRetryError(None, "/blobs", OSError("Connection refused"))

    monkeypatch.setattr("minio.Minio.remove_object", give_up)
    with (
        pytest.raises(SetupError, match="The bucket cannot be used: Connection refused"),
        checking_bucket("The bucket"),
    ):
        BucketShelf("http://key:secret@127.0.0.1/blobs").delete("name")
