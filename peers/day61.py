"""Softmax, which has the same peers as on day 62."""

from peers.day62 import job

__all__ = ["job"]
