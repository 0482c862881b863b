# All that the Kubernetes engine needs, in the namespace where sandboxes run:
#
#   kubectl apply -n NAMESPACE -f rbac.yaml -f network-policy.yaml -f quota.yaml
#   kubectl label namespace NAMESPACE pod-security.kubernetes.io/enforce=restricted
#
# Whoever holds this role can enter every Pod of the namespace and read its Secrets through a Pod
# of their own. People who must not see each other's work each need a namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nb-sandbox
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nb-sandbox
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, list, delete]
  # Input goes over attach, and output over exec, which stays out of the node's log.
  # A WebSocket is authorised as get, and by newer servers as create too.
  - apiGroups: [""]
    resources: [pods/attach, pods/exec]
    verbs: [get, create]
  # To change memory and cpus with no restart.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # /workspace and home.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, delete]
  # A Job with no Pods of its own owns each sandbox, and expires unless the kernel renews it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, patch, delete]
  # To confirm that no policy opens the network.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  # To say why a Pod doesn't start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nb-sandbox
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nb-sandbox
subjects:
  - kind: ServiceAccount
    name: nb-sandbox
