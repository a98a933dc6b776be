{{- $role := list . "coordinator" .Values.coordinator }}
apiVersion: v1
kind: Service
metadata:
  {{- include "shiftwork.metadata" $role | nindent 2 }}
  annotations: {{ toJson .Values.coordinator.serviceAnnotations }}
spec:
  type: {{ .Values.coordinator.serviceType }}
  selector: {{- include "shiftwork.labels" $role | nindent 4 }}
  ports:
    - {name: nodes, port: {{ .Values.coordinator.port }}, targetPort: nodes}
    {{- if .Values.http.tokenSecret }}
    - {name: http, port: {{ .Values.http.port }}, targetPort: http}
    {{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "shiftwork.metadata" $role | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "shiftwork.name" $role }}
  selector:
    matchLabels: {{- include "shiftwork.labels" $role | nindent 6 }}
  template:
    metadata:
      labels: {{- include "shiftwork.labels" $role | nindent 8 }}
    spec:
      {{- include "shiftwork.pod" $role | nindent 6 }}
      containers:
        - {{- include "shiftwork.container" $role | nindent 10 }}
          args:
            - coordinator
            - --listen=tcp://0.0.0.0:{{ .Values.coordinator.port }}
            - --http={{ if .Values.http.tokenSecret }}0.0.0.0{{ else }}127.0.0.1{{ end }}:{{ .Values.http.port }}
            {{- if .Values.http.tokenSecret }}
            {{- $service := include "shiftwork.name" $role }}
            - --http-host={{ $service }}
            - --http-host={{ $service }}.{{ .Release.Namespace }}
            - --http-host={{ $service }}.{{ .Release.Namespace }}.svc
            - --http-host={{ $service }}.{{ .Release.Namespace }}.svc.cluster.local
            {{- end }}
            {{- if .Values.coordinator.keysSecret }}
            - --keys=/keys
            {{- end }}
            {{- include "shiftwork.options" .Values.coordinator | nindent 12 }}
          env:
            # As a variable, it also serves the commands that `kubectl exec` runs.
            - {name: SHIFTWORK_STATE, value: /state/campaign}
            {{- with .Values.http.tokenSecret }}
            - name: SHIFTWORK_HTTP_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: token}
            {{- end }}
            {{- include "shiftwork.env" .Values.coordinator.env | indent 12 }}
          ports:
            - {name: nodes, containerPort: {{ .Values.coordinator.port }}}
            - {name: http, containerPort: {{ .Values.http.port }}}
          readinessProbe:
            tcpSocket: {port: nodes}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.coordinator.keysSecret }}
            - {name: keys, mountPath: /keys, readOnly: true}
            {{- end }}
      volumes:
        {{- with .Values.coordinator.keysSecret }}
        - name: keys
          secret: {secretName: {{ quote . }}, defaultMode: 288} # 0440
        {{- end }}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.coordinator.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.coordinator.storage }}}
