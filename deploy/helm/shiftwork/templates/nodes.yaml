{{- /* Workers and analyzers differ only in their command lines. A container can neither tune its host for
       afl-fuzz nor know which cores are its own. */}}
{{- $aflEnv := dict "AFL_NO_AFFINITY" "1" "AFL_SKIP_CPUFREQ" "1" "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES" "1" }}
{{- range $name, $values := dict "worker" .Values.workers "analyzer" .Values.analyzers }}
{{- $role := list $ $name $values }}
{{- $isWorker := eq $name "worker" }}
{{- $cmplogBuild := $.Values.target.cmplogBuild }}
{{- if not $isWorker }}
{{- range $.Values.workers.roles }}
{{- $cmplogBuild = default (get . "cmplog-build") $cmplogBuild }}
{{- end }}
{{- end }}
{{- with $values.roles }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "shiftwork.metadata" $role | nindent 2 }}
data:
  roles.ini: {{ include "shiftwork.roles" . | quote }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "shiftwork.metadata" $role | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  # A pool that fuzzing fills has no room for extra pods.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
  selector:
    matchLabels: {{- include "shiftwork.labels" $role | nindent 6 }}
  template:
    metadata:
      labels: {{- include "shiftwork.labels" $role | nindent 8 }}
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
        {{- with $values.roles }}
        checksum/roles: {{ include "shiftwork.roles" . | sha256sum }}
        {{- end }}
    spec:
      {{- include "shiftwork.pod" $role | nindent 6 }}
      containers:
        - {{- include "shiftwork.container" $role | nindent 10 }}
          args:
            - {{ $name }}
            - --connect=tcp://{{ include "shiftwork.name" (list $ "coordinator") }}:{{ $.Values.coordinator.port }}
            - --key=/keys/node.key
            {{- if $isWorker }}
            - --out=/work/out
            {{- with $.Values.target.seeds }}
            - {{ printf "--seeds=%s" . | quote }}
            {{- end }}
            {{- range $flag, $given := dict "mix" $values.mix "laf-build" $.Values.target.lafBuild "libfuzzer-build" $.Values.target.libfuzzerBuild }}
            {{- with $given }}
            - {{ printf "--%s=%s" $flag . | quote }}
            {{- end }}
            {{- end }}
            {{- if $values.roles }}
            - --config=/roles/roles.ini
            {{- end }}
            {{- else }}
            - --state=/work/state
            {{- end }}
            {{- with $cmplogBuild }}
            - {{ printf "--cmplog-build=%s" . | quote }}
            {{- end }}
            {{- range $.Values.target.sanitizerBuilds }}
            - {{ printf "--sanitizer-build=%s" . | quote }}
            {{- end }}
            {{- include "shiftwork.options" $values | nindent 12 }}
            - --
            {{- toYaml $.Values.target.command | nindent 12 }}
          workingDir: /work
          env:
            - name: {{ $isWorker | ternary "SHIFTWORK_FUZZERS" "SHIFTWORK_JOBS" }}
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
            {{- with $.Values.target.memory }}
            - {name: SHIFTWORK_DEFAULT_MEMORY, value: {{ toJson . | quote }}}
            {{- end }}
            {{- include "shiftwork.env" (merge (dict) $values.env ($isWorker | ternary $aflEnv (dict))) | indent 12 }}
          volumeMounts:
            - {name: key, mountPath: /keys, readOnly: true}
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
            {{- if $values.roles }}
            - {name: roles, mountPath: /roles, readOnly: true}
            {{- end }}
      volumes:
        - name: key
          secret:
            secretName: {{ include "shiftwork.keySecret" $ }}
            items: [{key: node.key, path: node.key}]
            defaultMode: 288 # 0440
        - name: work
          emptyDir: {sizeLimit: {{ quote $values.scratch }}}
        - {name: tmp, emptyDir: {}}
        {{- if $values.roles }}
        - name: roles
          configMap: {name: {{ include "shiftwork.name" $role }}}
        {{- end }}
{{- end }}
