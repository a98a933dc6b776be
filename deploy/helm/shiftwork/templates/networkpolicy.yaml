{{- if .Values.networkPolicy.enabled }}
{{- $coordinator := list . "coordinator" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "shiftwork.metadata" (list . "campaign") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "shiftwork.campaignLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "shiftwork.labels" $coordinator | nindent 14 }}
      ports: [{port: {{ .Values.coordinator.port }}}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "shiftwork.metadata" $coordinator | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "shiftwork.labels" $coordinator | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.coordinator.port }}}]
      from:
        - podSelector:
            matchLabels: {{- include "shiftwork.campaignLabels" . | nindent 14 }}
        {{- range .Values.networkPolicy.extraNodes }}
        - {{ toJson . }}
        {{- end }}
    {{- with .Values.networkPolicy.httpClients }}
    - ports: [{port: {{ $.Values.http.port }}}]
      from: {{ toJson . }}
    {{- end }}
  egress: {{ toJson .Values.networkPolicy.coordinatorEgress }}
{{- end }}
