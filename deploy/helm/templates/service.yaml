apiVersion: v1
kind: Service
metadata:
  {{- include "wicket.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "wicket.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ int .Values.service.port }}, targetPort: webhook}
    - {name: metrics, port: {{ int .Values.ports.metrics }}, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "wicket.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "wicket.selector" . | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
