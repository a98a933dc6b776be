# GKE, with a spot pool of c3-highcpu-22 nodes for the fuzzing, and the coordinator on a node that stays.
coordinator:
  storage: 100Gi
  storageClass: premium-rwo
  resources:
    requests: {cpu: 1, memory: 1Gi}
    limits: {memory: 2Gi}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: cloud.google.com/gke-spot, operator: DoesNotExist}

# One worker to a node. Of the other two CPUs, one is for an analyzer and one for the system.
workers:
  replicas: 4
  scratch: 20Gi
  resources:
    limits: {cpu: 20, memory: 32Gi}
  nodeSelector: &c3
    cloud.google.com/machine-family: c3
    cloud.google.com/gke-spot: "true"

analyzers:
  replicas: 4
  nodeSelector: *c3
