# Room for one person: a notebook's Pod and four sandboxes with the default settings.
# The sixth Pod is for the network check, which lasts a few seconds.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: nb-sandbox
spec:
  hard:
    pods: "6"
    requests.cpu: "2"
    requests.memory: 4Gi
    limits.cpu: "12"
    limits.memory: 12Gi
    # A named sandbox keeps its claim while it is stopped, and each notebook has one.
    persistentvolumeclaims: "20"
    requests.storage: 200Gi
    count/jobs.batch: "20"
