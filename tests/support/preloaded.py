"""Imported by the process that workers are forked from."""

from domain.discovery import modules_in

modules_in("commands")
