"""Saves the files, session and variables of a sandbox, and puts them back."""
