import pytest

from store import key_mirrors
from store.key_mirrors import Mirror, destroy_everywhere, merge_keys
from store.shelves import DirectoryShelf, put_bytes


@pytest.fixture
def keyring(tmp_path):
    shelf = DirectoryShelf(tmp_path / "keyring")
    for name in ("org/one.key", "org/two.key", "master.key"):
        put_bytes(shelf, name, b"wrapped")
    return shelf


def back_up(keyring, destination):
    destination.mkdir(exist_ok=True)
    key_mirrors.owner_file(destination).write_text("ours\n")
    mirror = Mirror(str(destination), "ours")
    key_mirrors.remember(keyring, mirror)
    with mirror.locked() as shelf:
        return mirror, merge_keys(keyring, shelf)


def keys_in(shelf):
    return sorted(shelf.sizes("org/"))


def test_an_erasure_reaches_each_backup_or_names_it_until_the_next_backup(keyring, tmp_path):
    near, _ = back_up(keyring, tmp_path / "near")
    away, _ = back_up(keyring, tmp_path / "away")
    draft = tmp_path / "near" / "keyring" / "org" / ".draft-of-a-key"
    draft.write_text("wrapped")
    (tmp_path / "away").rename(tmp_path / "unmounted")

    assert destroy_everywhere(keyring, {"org/one.key": b"why"}) == [away.destination]
    assert keys_in(keyring) == keys_in(near.shelf) == ["org/one.erased", "org/two.key"]
    assert not draft.exists()
    assert not (tmp_path / "away").exists()

    (tmp_path / "unmounted").rename(tmp_path / "away")
    back_up(keyring, tmp_path / "away")
    assert keys_in(away.shelf) == ["org/one.erased", "org/two.key"]


def test_a_mirror_loses_a_key_only_under_a_marker_and_never_gets_it_back(keyring, tmp_path):
    mirror, _ = back_up(keyring, tmp_path / "backup")
    assert "master.key" not in mirror.shelf.sizes()
    keyring.delete("org/one.key")
    put_bytes(mirror.shelf, "org/two.erased", b"")

    assert back_up(keyring, tmp_path / "backup")[1] == {"org/two.key"}
    assert keys_in(mirror.shelf) == ["org/one.key", "org/two.erased"]
