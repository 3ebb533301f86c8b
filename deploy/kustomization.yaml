# An overlay must not set `namespace:`, which would move the roles that belong in other namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - keelson.dev_staticpodsets.yaml
  - rbac.yaml
  - policy.yaml
  - operator.yaml
labels:
  - pairs: {app.kubernetes.io/name: keelson}
