# An image made from deploy/Containerfile, with your target added. Use a new tag for each build of the target.
image: shiftwork-target:1
imagePullPolicy: IfNotPresent
imagePullSecrets: []

target:
  # Add "@@" if it reads a file.
  command: [/target/target]
  # Other builds of it in the image, which are spread over the fuzzers. Analyzers use the CmpLog and sanitizer builds too.
  cmplogBuild: ""
  lafBuild: ""
  libfuzzerBuild: ""
  sanitizerBuilds: []
  # Empty: workers start from the campaign's inputs.
  seeds: /target/seeds
  # Megabytes for one run, as afl-fuzz's -m; 0 for no limit. Keep it below a pod's memory for each CPU: a container
  # that runs out is killed as a whole. It is not applied to a sanitizer build or a script.
  memory: 768

# The Secret whose node.key is what `shiftwork keys add` printed. Empty: RELEASE-key.
keySecret: ""

# In each role, `options` are any of its command's flags without the dashes, such as `sync-interval: 600`.
coordinator:
  port: 7600
  # Empty: its own key and the list of nodes' keys are on its volume.
  # Otherwise a Secret made from the keys/ folder that `shiftwork keys add` wrote elsewhere.
  keysSecret: ""
  # For hosts outside the cluster, use LoadBalancer and networkPolicy.extraNodes.
  serviceType: ClusterIP
  serviceAnnotations: {}
  storage: 20Gi
  storageClass: ""
  options: {}
  env: {}
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

http:
  port: 8080
  # Empty: the page listens on the pod's loopback, for `kubectl port-forward`.
  # Otherwise a Secret whose `token` guards it, and the Service offers it.
  tokenSecret: ""

# Each pod runs one fuzzer per CPU of its limit, so give a whole number.
workers:
  replicas: 2
  # auto varies the fuzzers' builds, schedules and strategies over all the pods; none runs them alike.
  mix: auto
  # Roles of your own, in each pod, as `grammar: {count: 1, build: PATH, cmplog-build: PATH, afl-args: -p rare, env: {A: b}}`.
  # Their counts must fit in the CPU limit. List a role's sanitizer build in target.sanitizerBuilds too.
  roles: {}
  scratch: 10Gi
  options: {}
  env: {}
  resources:
    limits: {cpu: 4, memory: 4Gi}
  nodeSelector: {}
  tolerations: &spot
    - {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
    - {key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}
  affinity: {}

# Each pod runs one job per CPU of its limit.
analyzers:
  replicas: 1
  scratch: 2Gi
  options: {}
  env: {}
  resources:
    limits: {cpu: 1, memory: 2Gi}
  nodeSelector: {}
  tolerations: *spot
  affinity: {}

# Workers and analyzers may reach only the coordinator and DNS, and nothing may reach them.
networkPolicy:
  enabled: true
  # NetworkPolicy peers that may also join the campaign, such as {ipBlock: {cidr: 10.128.0.0/20}}.
  extraNodes: []
  # Peers that may reach the page and /metrics, such as Prometheus.
  httpClients: []
  # Egress rules for the coordinator, such as for an --on-crash command.
  coordinatorEgress: []
