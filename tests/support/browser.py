"""A real Chromium."""

import shutil
import subprocess
import sys

from tests.support.apt import install_from_apt, installing_alone


def launch_chromium(playwright):
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with installing_alone():
        chromium = _find_or_install()
    return playwright.chromium.launch(executable_path=chromium, args=quiet)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def _find_or_install():
    """None stands for the build that Playwright installs for itself."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return found
    if install_from_apt("chromium"):
        return shutil.which("chromium")
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return None
