# No traffic into or out of a sandbox. Hosts allowed by `network=` and forwarded `ports` still
# work, because they cross the kernel's connection to the API server.
#
# Policies add up, so no other policy that allows traffic may select these Pods. The engine checks
# that, and that the cluster enforces this one, before any cell runs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nb-sandbox-closed
spec:
  podSelector:
    matchLabels:
      nb-sandbox/network: closed
  policyTypes: [Ingress, Egress]
