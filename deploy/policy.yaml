# A set's installers share an account, whose token root on any of their nodes can
# take. This keeps it from changing what another node's installer runs or says.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keelson-installers}
spec:
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: keelson.dev/scope, operator: Exists}]
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: by-an-installer
      expression: >-
        request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':' +
        oldObject.metadata.?labels[?'keelson.dev/scope'].orValue('') + '-installer-sa'
  validations:
    - message: an installer may change only annotations
      expression: object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels
    - message: an installer may change only the pods on its own node
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [oldObject.spec.nodeName]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keelson-installers}
spec:
  policyName: keelson-installers
  validationActions: [Deny]
