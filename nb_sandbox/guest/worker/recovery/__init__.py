"""Forks a standby of the worker soundly, and makes that fork a worker again."""
