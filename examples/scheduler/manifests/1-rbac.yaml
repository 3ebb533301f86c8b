# All that the operator may do. It can read no Secret outside its namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: kube-scheduler
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: kube-scheduler}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scheduler-operator, namespace: kube-scheduler}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  # For the installers' account and role. An operator can grant only what it has itself.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch, create]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch, create]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], resourceNames: [installer-sa], verbs: [update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scheduler-operator, namespace: kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scheduler-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: kube-scheduler}]
---
# A node's Lease shows that it is alive.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scheduler-operator, namespace: kube-node-lease}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scheduler-operator, namespace: kube-node-lease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scheduler-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: kube-scheduler}]
---
# Installers are told the API servers' own addresses, in case the service address fails.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: scheduler-operator, namespace: default}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scheduler-operator, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scheduler-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: kube-scheduler}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scheduler-operator}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [operator.openshift.io], resources: [kubeschedulers], verbs: [get, list, watch]}
  - {apiGroups: [operator.openshift.io], resources: [kubeschedulers/status], resourceNames: [cluster], verbs: [update, patch]}
  # To remove the cluster-admin binding that library-go gave its installers.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: ["system:openshift:operator:kube-scheduler-installer"]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scheduler-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scheduler-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: kube-scheduler}]
