import subprocess
import sys

LASTING = """
import gc
from cli.main import FIRST_COLLECTION_AFTER, put_off_collecting

usual = gc.get_threshold()
put_off_collecting()
put_off_collecting()
assert gc.get_threshold() > usual
kept = [[] for _ in range(2 * FIRST_COLLECTION_AFTER)]
assert (gc.get_threshold(), gc.callbacks) == (usual, [])
"""


def test_a_verb_that_lasts_goes_back_to_collecting_garbage_as_usual():
    done = subprocess.run([sys.executable, "-Pc", LASTING], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
