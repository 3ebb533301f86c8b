# A web server on each control plane node, with its page in a ConfigMap. `make demo` runs it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-page
  namespace: kube-system
  annotations: {keelson.dev/tokens: "true"}
data:
  index.html: |
    Hello from $(keelson.nodeName)
---
apiVersion: keelson.dev/v1alpha1
kind: StaticPodSet
metadata:
  name: web
spec:
  minReadySeconds: 1
  template:
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      securityContext: {runAsUser: 65534}
      containers:
        - name: web
          image: localhost/busybox:1
          command: [httpd, -f, -p, "8000", -h, /www]
          readinessProbe:
            httpGet: {port: 8000}
            periodSeconds: 1
          volumeMounts:
            - {name: page, mountPath: /www}
      volumes:
        - name: page
          configMap: {name: web-page}
