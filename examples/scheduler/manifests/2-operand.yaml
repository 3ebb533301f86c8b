# A change to these ConfigMaps, or to the Secret "kubeconfig", makes a revision.
# Create that Secret yourself, with a key "kubeconfig" for the user system:kube-scheduler.
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-scheduler-pod, namespace: kube-scheduler}
data:
  pod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata:
      name: kube-scheduler
      namespace: kube-scheduler
      labels: {revision: "REVISION"}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      containers:
        - name: kube-scheduler
          image: localhost/kube-scheduler:1
          command: [kube-scheduler, --config=/revision/configmaps/config/config.yaml]
          terminationMessagePolicy: FallbackToLogsOnError
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 10259, path: /readyz}
            periodSeconds: 1
          volumeMounts: [{name: revision, mountPath: /revision, readOnly: true}]
      volumes:
        - name: revision
          hostPath: {path: /etc/kubernetes/static-pod-resources/kube-scheduler-pod-REVISION}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: kube-scheduler}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {kubeconfig: /revision/secrets/kubeconfig/kubeconfig}
    profiles:
      - schedulerName: default-scheduler
