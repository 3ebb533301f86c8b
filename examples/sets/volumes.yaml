# A pod that is not root, from an image with no shell, with each kind of volume.
# The program is the test operand, which serves what it can read at /files.
apiVersion: v1
kind: ConfigMap
metadata:
  name: reader-node
  namespace: kube-system
  annotations: {keelson.dev/tokens: "true"}
data:
  address: $(keelson.nodeName) at $(keelson.nodeIP), revision $(keelson.revision)
---
# Without the annotation, nothing is replaced.
apiVersion: v1
kind: ConfigMap
metadata: {name: reader-files, namespace: kube-system}
data:
  config.json: '{"value": "example"}'
  script: echo $(keelson.nodeIP) NODE_NAME REVISION
  single: mounted alone
---
apiVersion: v1
kind: Secret
metadata: {name: reader-tls, namespace: kube-system}
stringData:
  tls.key: not a real key
  unused: left out by items
---
apiVersion: keelson.dev/v1alpha1
kind: StaticPodSet
metadata: {name: reader}
spec:
  nodeSelector:
    matchLabels: {kubernetes.io/hostname: n1}
  minReadySeconds: 0
  template:
    spec:
      hostNetwork: true
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
      containers:
        - name: reader
          image: localhost/set-operand:1
          command: [operand, -port=8100]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            httpGet: {port: 8100, path: /readyz}
            periodSeconds: 1
          volumeMounts:
            - {name: files, mountPath: /revision/configmaps/config}
            - {name: files, mountPath: /certs/single-file.conf, subPath: single}
            - {name: literal, mountPath: /certs/literal}
            - {name: node, mountPath: /certs/node}
            - {name: tls, mountPath: /certs/tls}
            - {name: overrides, mountPath: /certs/overrides}
      volumes:
        - name: files
          configMap: {name: reader-files}
        - name: literal
          configMap:
            name: reader-files
            items: [{key: script, path: script, mode: 0755}]
        - name: node
          configMap: {name: reader-node}
        - name: tls
          secret:
            secretName: reader-tls
            defaultMode: 0400
            items: [{key: tls.key, path: private/key}]
        - name: overrides
          configMap: {name: reader-overrides, optional: true}
