# The operator reports here. The CRD is in the module github.com/openshift/api.
apiVersion: operator.openshift.io/v1
kind: KubeScheduler
metadata: {name: cluster}
spec: {managementState: Managed}
---
apiVersion: v1
kind: Pod
metadata: {name: operator, namespace: kube-scheduler}
spec:
  nodeName: n1 # there is no scheduler yet to choose one
  serviceAccountName: operator
  containers:
    - name: operator
      image: localhost/scheduler-operator:1
      command: [scheduler-operator]
      env: [{name: OPERATOR_IMAGE, value: "localhost/scheduler-operator:1"}]
      securityContext:
        runAsUser: 65534
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
