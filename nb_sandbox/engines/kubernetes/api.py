"""The API server: credentials, requests, and what its refusals mean.

The official client finds credentials and sets up TLS and proxies. Requests are plain JSON over its
connection pool, as its generated methods are slow to load and differ between its releases.
"""

from __future__ import annotations

import json
import os
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ...config import parsing
from ...errors import EngineError

Json = dict[str, Any]

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_GROUPS = {"jobs": "apis/batch/v1", "networkpolicies": "apis/networking.k8s.io/v1"}
_TIMEOUT = 30


class ApiRefusal(EngineError):
    """The API server refused a request. If ``transient``, it often accepts it a moment later."""

    status = 0
    transient = False


class Api:
    """One namespace of one cluster. ``context`` is None for the account of the Pod we run in.

    Owns the credentials and a pool of connections. Any thread may make requests.
    """

    def __init__(self, kubeconfig: str | None, context: str | None, namespace: str | None) -> None:
        try:
            from kubernetes.client import Configuration, rest
        except ImportError as error:
            raise EngineError(
                f"The Kubernetes engine needs the official client ({error}). Install nb-sandbox "
                "with its kubernetes extra, or run: pip install kubernetes"
            ) from None
        self._settings: Any = Configuration()
        try:
            self.context, default = _load(self._settings, kubeconfig, context)
            self._client: Any = rest.RESTClientObject
            self._pool, self._pid = self._new_pool(), os.getpid()
        except EngineError:
            raise
        except Exception as error:
            # The parser quotes the file and the client its entries, and those hold credentials.
            line = getattr(getattr(error, "problem_mark", None), "line", None)
            message = str(error).partition("{")[0].rstrip("/")
            cause = message if line is None else f"line {line + 1} is not valid YAML"
            raise EngineError(
                f"Can't load the Kubernetes configuration: {cause.rstrip('.')}. "
                "Check it with `kubectl config view`."
            ) from None
        self.namespace = namespace or default
        self.server: str = self._settings.host.rstrip("/")

    def _new_pool(self) -> Any:
        from urllib3.util import create_urllib3_context

        pool = self._client(self._settings).pool_manager
        if self._settings.verify_ssl:
            # Older clusters' certificates lack key identifiers, which urllib3 asks for from Python
            # 3.13 on. kubectl and websocket-client don't. The chain and the name are still checked.
            context = create_urllib3_context()
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if not any(map(pool.connection_pool_kw.get, ("ca_certs", "ca_cert_data"))):
                context.load_default_certs()
            pool.connection_pool_kw["ssl_context"] = context
        return pool

    def version(self) -> str:
        return str(self._call("GET", "/version", "tell its version", timeout=5).get("gitVersion"))

    def items(self, kind: str, **query: str) -> list[Json]:
        path = f"{self._path(kind)}?{urlencode(query)}"
        return list(self._call("GET", path, f"list {kind}").get("items") or ())

    def pod(self, name: str) -> Json | None:
        return next(iter(self.items("pods", fieldSelector=f"metadata.name={name}")), None)

    def create(self, kind: str, body: Json) -> Json:
        return self._call("POST", self._path(kind), f"create {kind}", body)

    def get(self, kind: str, name: str) -> Json | None:
        return self._if_there("GET", kind, name, None)

    def patch(self, kind: str, name: str, body: Json) -> Json | None:
        return self._if_there("PATCH", kind, name, body)

    def delete(self, kind: str, name: str) -> None:
        # A Job's default would leave what it owns behind.
        self._if_there("DELETE", kind, name, {"propagationPolicy": "Background"})

    def connect(self, pod: str, verb: str, query: Mapping[str, object]) -> Any:
        """A WebSocket to a Pod's ``attach`` or ``exec``. The client's own has no timeout."""
        import websocket
        from kubernetes.stream import ws_client

        settings, headers = self._settings, self._headers()
        tls = {
            "cert_reqs": ssl.CERT_REQUIRED if settings.verify_ssl else ssl.CERT_NONE,
            "ca_certs": settings.ssl_ca_cert,
            "certfile": settings.cert_file,
            "keyfile": settings.key_file,
            "server_hostname": settings.tls_server_name,
        }
        url = f"{self.server}{self._path('pods')}/{pod}/{verb}?{urlencode(query, doseq=True)}"
        url = url.replace("http", "ws", 1)
        # The API server passes version 4 through, and would translate version 5.
        options = {"header": headers, "subprotocols": ["v4.channel.k8s.io"], "timeout": _TIMEOUT}
        proxy: Any = ws_client.websocket_proxycare
        connection: Any = websocket.WebSocket(
            sslopt={name: value for name, value in tls.items() if value is not None},
            enable_multithread=True,
        )
        try:
            connection.connect(url, redirect_limit=0, **proxy(options, settings, url, headers))
        except websocket.WebSocketBadStatusException as error:
            body = getattr(error, "resp_body", None) or b""
            raise self._refusal(error.status_code, body, f"open pods/{verb}") from None
        except (websocket.WebSocketException, OSError) as error:
            raise self._unreachable(error) from None
        return connection

    def _path(self, kind: str) -> str:
        return f"/{_GROUPS.get(kind, 'api/v1')}/namespaces/{self.namespace}/{kind}"

    def _headers(self) -> dict[str, str]:
        # This also renews a token that has expired.
        try:
            entries = self._settings.auth_settings().values()
        except Exception as error:
            raise EngineError(f"Can't renew the Kubernetes credentials: {error}") from None
        return {entry["key"]: entry["value"] for entry in entries if entry["value"]}

    def _if_there(self, method: str, kind: str, name: str, body: Json | None) -> Json | None:
        try:
            return self._call(
                method, f"{self._path(kind)}/{name}", f"{method.lower()} {kind}", body
            )
        except ApiRefusal as refusal:
            if refusal.status != 404:
                raise
        return None

    def _call(
        self, method: str, path: str, what: str, body: Json | None = None, timeout: float = _TIMEOUT
    ) -> Json:
        import urllib3

        if self._pid != os.getpid():
            # A forked copy must not speak on its parent's connections.
            self._pool, self._pid = self._new_pool(), os.getpid()
        form = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        # Only "too many requests" is certain to have changed nothing.
        retries = urllib3.Retry(
            total=8,
            connect=0,
            read=0,
            other=0,
            status_forcelist=[429],
            allowed_methods=None,
            raise_on_status=False,
        )
        try:
            reply = self._pool.request(
                method,
                self.server + path,
                body=None if body is None else json.dumps(body),
                headers={**self._headers(), "Content-Type": form, "User-Agent": "nb-sandbox"},
                timeout=urllib3.Timeout(connect=5, read=timeout),
                retries=retries,
                redirect=False,
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self._unreachable(getattr(error, "reason", None) or error) from None
        if reply.status >= 300:
            raise self._refusal(reply.status, reply.data, what)
        try:
            return dict(json.loads(reply.data))
        except (ValueError, TypeError):
            raise self._unreachable("what answers there is not an API server") from None

    def _unreachable(self, cause: object) -> EngineError:
        return EngineError(
            f"Can't reach Kubernetes at {self.server}: {cause}. Check the connection with "
            "`kubectl version`, or choose a cluster with the option context=NAME."
        )

    def _refusal(self, status: int, body: bytes, what: str) -> ApiRefusal:
        try:
            message = str(json.loads(body)["message"])
        except (ValueError, KeyError, TypeError):
            message = f"HTTP {status} {body[:200].decode(errors='replace')}"
        message = message.strip().rstrip(".")
        refusal = ApiRefusal(
            f"Kubernetes refused to {what} in namespace {self.namespace}: {message}. "
            f"{_advice(status, message)}".strip()
        )
        refusal.status = status
        # A quota's tally lags behind deletions, and starts at the same moment contend for it.
        refusal.transient = any(
            words in message
            for words in ("exceeded quota", "unknown for quota", "on resourcequotas")
        )
        return refusal


def _advice(status: int, message: str) -> str:
    if status == 401:
        return "The credentials are wrong or have expired. Log in to the cluster again."
    if "exceeded quota" in message:
        return (
            "The quota is used up. Stop or remove other sandboxes, lower memory, cpus or disk, "
            "or ask for a larger quota."
        )
    if "failed quota" in message:
        return "The namespace's quota needs a limit. Set memory and cpus above 0."
    if status == 403 and " cannot " in message:
        return "Ask an administrator for the role in jupyter-config/kubernetes/rbac.yaml."
    if "RuntimeClass" in message and "not found" in message:
        return "Set runtime to one from `kubectl get runtimeclasses`."
    if status == 404 and message.startswith("namespaces "):
        return "Create it, or choose another with the option namespace=NAME."
    if status == 403 or "denied" in message:
        return "That is an admission rule of the cluster. Change the setting that it names."
    return ""


def _load(settings: Any, kubeconfig: str | None, context: str | None) -> tuple[str | None, str]:
    """Fill in ``settings`` as kubectl would, and return the context and its namespace."""
    from kubernetes import config

    loader: Any = config
    files = kubeconfig or os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    if any(os.path.exists(os.path.expanduser(file)) for file in files.split(os.pathsep)):
        # The client can't list contexts without a current one, which `context` makes needless.
        merged = loader.kube_config.KubeConfigMerger(files).config
        contexts = {each["name"]: each.value["context"] for each in merged["contexts"]}
        if not contexts:
            raise ValueError(f"{files} has no contexts")
        name = context or merged.safe_get("current-context")
        if name not in contexts:
            problem = f"has no context {name!r}" if name else "has no current context"
            guess = parsing.suggest(name or "", contexts) or f" There are: {', '.join(contexts)}."
            raise EngineError(f"{files} {problem}. Set the option context=NAME.{guess}")
        loader.load_kube_config(files, name, settings)
        return name, contexts[name].get("namespace") or "default"
    if kubeconfig or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise EngineError(
            f"No Kubernetes cluster is configured: {files} doesn't exist. Set KUBECONFIG, or the "
            "option kubeconfig=FILE."
        )
    if not (_ACCOUNT / "token").exists():
        raise EngineError(
            "This Pod has no service-account token, so it can't start sandboxes. Give it the "
            "account in jupyter-config/kubernetes/rbac.yaml."
        )
    loader.load_incluster_config(settings)
    return None, (_ACCOUNT / "namespace").read_text().strip()
