apiVersion: v1
kind: Pod
metadata:
  annotations:
    kubernetes.io/config.hash: 56dfa816eb55ee405078cc75543d0b9b
    kubernetes.io/config.mirror: 56dfa816eb55ee405078cc75543d0b9b
    kubernetes.io/config.seen: "2027-01-02T15:05:12.774152695Z"
    kubernetes.io/config.source: file
  creationTimestamp: "2027-01-02T15:05:12Z"
  generation: 1
  name: web-n1
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: Node
    name: n1
    uid: 3c6c2f93-fa52-402d-a992-20d567987bd0
  resourceVersion: "276"
  uid: ab79dc7f-145e-4f37-a90f-8f8b3eacc75b
spec:
  containers:
  - args:
    - --listen=10.77.0.11:80
    - --id=n1
    - --peers=10.77.0.110,10.77.0.1,n10
    command:
    - sh
    - -c
    - exec sleep inf
    - --
    env:
    - name: POD
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.name
    - name: CPUS
      valueFrom:
        resourceFieldRef:
          divisor: "0"
          resource: limits.cpu
    image: localhost/web:1
    imagePullPolicy: IfNotPresent
    lifecycle:
      preStop:
        httpGet:
          path: /
          port: 80
          scheme: HTTP
    livenessProbe:
      failureThreshold: 3
      grpc:
        port: 81
        service: ""
      initialDelaySeconds: 600
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    name: web
    ports:
    - containerPort: 80
      hostPort: 80
      protocol: TCP
    readinessProbe:
      failureThreshold: 3
      httpGet:
        path: /
        port: 80
        scheme: HTTP
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources:
      limits:
        cpu: 500m
        memory: "134217728"
      requests:
        cpu: 500m
        memory: "134217728"
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /scratch
      name: scratch
    - mountPath: /logs
      name: logs
    - mountPath: /about
      name: about
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  hostNetwork: true
  initContainers:
  - command:
    - "true"
    image: localhost/web:1
    imagePullPolicy: IfNotPresent
    name: prepare
    resources:
      limits:
        cpu: 100m
      requests:
        cpu: 100m
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  nodeName: n1
  preemptionPolicy: PreemptLowerPriority
  priority: 2000000000
  priorityClassName: system-cluster-critical
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - key: dedicated
    operator: Exists
  - effect: NoExecute
    operator: Exists
  volumes:
  - emptyDir: {}
    name: scratch
  - hostPath:
      path: /var/log
      type: ""
    name: logs
  - downwardAPI:
      defaultMode: 420
      items:
      - fieldRef:
          apiVersion: v1
          fieldPath: metadata.name
        path: name
    name: about
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T15:05:14Z"
    status: "True"
    type: PodReadyToStartContainers
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T15:05:14Z"
    status: "True"
    type: Initialized
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T15:05:12Z"
    message: 'containers with unready status: [web]'
    reason: ContainersNotReady
    status: "False"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T15:05:12Z"
    message: 'containers with unready status: [web]'
    reason: ContainersNotReady
    status: "False"
    type: ContainersReady
  - lastProbeTime: null
    lastTransitionTime: "2027-01-02T15:05:12Z"
    status: "True"
    type: PodScheduled
  containerStatuses:
  - allocatedResources:
      cpu: 500m
      memory: "134217728"
    containerID: containerd://675413ffd79c12a15bba0eed546e5624fe91a27b71644e6fde0b65fa8fbcf2a6
    image: localhost/pause:1
    imageID: sha256:2f9ac26f6829a3abb1cee8ceb899e2b16a9ddc11619b48b0cf22dab3811cc462
    lastState: {}
    name: web
    ready: false
    resources:
      limits:
        cpu: 500m
        memory: 128Mi
      requests:
        cpu: 500m
        memory: "134217728"
    restartCount: 0
    started: true
    state:
      running:
        startedAt: "2027-01-02T15:05:14Z"
    volumeMounts:
    - mountPath: /scratch
      name: scratch
    - mountPath: /logs
      name: logs
    - mountPath: /about
      name: about
  hostIP: 10.77.0.11
  hostIPs:
  - ip: 10.77.0.11
  initContainerStatuses:
  - allocatedResources:
      cpu: 100m
    containerID: containerd://74396d519caa6083990147130d110f55a4d3830c7e0c2c442032a66f0467e3e5
    image: localhost/pause:1
    imageID: sha256:2f9ac26f6829a3abb1cee8ceb899e2b16a9ddc11619b48b0cf22dab3811cc462
    lastState: {}
    name: prepare
    ready: true
    resources:
      limits:
        cpu: 100m
      requests:
        cpu: 100m
    restartCount: 0
    started: false
    state:
      terminated:
        containerID: containerd://74396d519caa6083990147130d110f55a4d3830c7e0c2c442032a66f0467e3e5
        exitCode: 0
        finishedAt: "2027-01-02T15:05:13Z"
        reason: Completed
        startedAt: "2027-01-02T15:05:13Z"
  phase: Running
  podIP: 10.77.0.11
  podIPs:
  - ip: 10.77.0.11
  qosClass: Burstable
  startTime: "2027-01-02T15:05:12Z"
