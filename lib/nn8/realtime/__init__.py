"""Runs a model a part at a time: in slices, on the second core, or with its weights in a file."""

from .job import Job

__all__ = ["Job"]
