apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {banned-a: hunter2, banned-b: "2", fine: "3"}
