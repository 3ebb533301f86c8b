# The sets and the nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson}
rules:
  - {apiGroups: [keelson.dev], resources: [staticpodsets], verbs: [list, watch, patch]}
  - {apiGroups: [keelson.dev], resources: [staticpodsets/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: keelson}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson}
subjects: [{kind: ServiceAccount, name: keelson, namespace: keelson-system}]
---
# Leader election, and the operator's own image.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: keelson, namespace: keelson-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [keelson], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson, namespace: keelson-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson}
subjects: [{kind: ServiceAccount, name: keelson, namespace: keelson-system}]
---
# The nodes' heartbeats.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: keelson, namespace: kube-node-lease}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson, namespace: kube-node-lease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson}
subjects: [{kind: ServiceAccount, name: keelson, namespace: keelson-system}]
---
# The API servers' addresses, for the installers, and the sets' events.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: keelson, namespace: default}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson}
subjects: [{kind: ServiceAccount, name: keelson, namespace: keelson-system}]
---
# Bind this in each namespace that has a set's pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: keelson-operand}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keelson-operand, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-operand}
subjects: [{kind: ServiceAccount, name: keelson, namespace: keelson-system}]
