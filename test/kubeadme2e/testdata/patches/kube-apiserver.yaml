# kubeadm's own settings make each restart take 10 to 50 seconds longer.
spec:
  terminationGracePeriodSeconds: 2
  containers:
    - name: kube-apiserver
      startupProbe: {initialDelaySeconds: 0, periodSeconds: 1, failureThreshold: 240}
