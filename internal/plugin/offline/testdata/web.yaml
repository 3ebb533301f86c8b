# Leaves out all that it can, for the API server and the kubelet to fill in.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostNetwork: true
  priorityClassName: system-cluster-critical
  tolerations:
    - {key: dedicated, operator: Exists}
  initContainers:
    - name: prepare
      image: localhost/web:1
      command: ["true"]
      resources:
        limits: {cpu: 0.1}
  containers:
    - name: web
      image: localhost/web:1
      command: [sh, -c, "exec sleep inf", --]
      args: ["--listen=10.77.0.11:80", --id=n1, "--peers=10.77.0.110,10.77.0.1,n10"]
      env:
        - name: POD
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: CPUS
          valueFrom: {resourceFieldRef: {resource: limits.cpu}}
      ports:
        - containerPort: 80
      resources:
        limits: {cpu: 0.5, memory: 134217728}
      readinessProbe:
        httpGet: {port: 80}
      livenessProbe:
        grpc: {port: 81}
        initialDelaySeconds: 600
      lifecycle:
        preStop:
          httpGet: {port: 80}
      volumeMounts:
        - {name: scratch, mountPath: /scratch}
        - {name: logs, mountPath: /logs}
        - {name: about, mountPath: /about}
  volumes:
    - name: scratch
    - name: logs
      hostPath: {path: /var/log}
    - name: about
      downwardAPI:
        items:
          - {path: name, fieldRef: {fieldPath: metadata.name}}
