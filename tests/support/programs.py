"""Programs from conda-forge, installed when a test first needs them."""

from concurrent.futures import ThreadPoolExecutor

from deploy.embedded import programs


def conda_programs(*specs):
    return off_the_main_thread(programs.conda_programs, *specs)


def core_programs():
    return off_the_main_thread(programs.core_programs)


def off_the_main_thread(install, *arguments):
    """Installing runs an event loop, and Playwright keeps one of its own on the main thread."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(install, *arguments).result()
