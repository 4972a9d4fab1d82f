"""What a sandbox may use, and the words for having used more."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 4096
    # Threads count, as they do for the kernel.
    processes: int = 1024
    disk_mb: int = 10_240
    seconds: float = 6 * 3600

    def reason(self, exceeded: str) -> str | None:
        """For the word with which the warden ended a sandbox."""
        return {
            "memory": f"Stopped at the memory limit of {self.memory_mb:,} MB",
            "processes": f"Stopped at the limit of {self.processes:,} processes and threads",
            "disk": f"Stopped at the disk limit of {self.disk_mb:,} MB",
            "depth": "Stopped because directories are nested too deeply to be measured",
            "unwatched": "Stopped because its use of the disk could not be measured",
            "time": f"Stopped at the time limit of {spelled(self.seconds)}",
        }.get(exceeded)


def spelled(seconds: float) -> str:
    amount, unit = (seconds / 60, "minute") if seconds >= 60 else (seconds, "second")
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"
