import pytest


@pytest.fixture
def machine(tmp_path):
    """Gives the settings of a computer, by its name."""
    return lambda name="laptop": {
        "MYELIN_SKILLS_DIR": str(tmp_path / name / "skills"),
        "XDG_STATE_HOME": str(tmp_path / name / "state"),
    }
