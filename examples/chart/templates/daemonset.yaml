apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cache-tuner
spec:
  selector:
    matchLabels: {app: cache-tuner}
  template:
    metadata:
      labels: {app: cache-tuner}
    spec:
      containers:
      - name: plugin
        image: {{ .Values.image }}
        args:
        - --nri-plugin-index
        - {{ .Values.index | printf "%02d" | quote }}
        resources:
          limits: {cpu: 200m, memory: 128Mi}
