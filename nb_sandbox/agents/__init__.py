"""Adapters for agent frameworks. Each needs the optional extra of its own name."""
