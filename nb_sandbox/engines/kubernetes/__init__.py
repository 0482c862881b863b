"""Sandboxes as Pods of a Kubernetes cluster."""

from .engine import KubernetesEngine

__all__ = ["KubernetesEngine"]
