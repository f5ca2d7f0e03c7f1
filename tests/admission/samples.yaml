# Valid objects that between them use most fields that have rules. Tests spoil them one field at a time.
apiVersion: v1
kind: Pod
metadata:
  name: containers
  labels: {app: web}
  annotations: {example.org/note: text, controller.kubernetes.io/pod-deletion-cost: "5"}
  finalizers: [example.org/hold]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: abc, controller: true}]
spec:
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  activeDeadlineSeconds: 100
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  initContainers:
    - {name: setup, image: setup, resources: {limits: {cpu: "1"}}, ports: [{containerPort: 70, hostPort: 70}]}
    - {name: proxy, image: "proxy:1", restartPolicy: Always, startupProbe: {grpc: {port: 90}}}
  containers:
    - name: app
      image: registry.example.org:5000/app:1.4
      imagePullPolicy: Never
      terminationMessagePolicy: File
      ports: [{name: http, containerPort: 80, hostPort: 80, hostIP: 127.0.0.1, protocol: TCP}]
      env:
        - {name: PLAIN, value: text}
        - {name: FIELD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['app']"}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        - {name: KEY, valueFrom: {secretKeyRef: {name: login, key: user}}}
      envFrom: [{prefix: APP_, configMapRef: {name: settings}}]
      resources:
        requests: {cpu: 500m, memory: 1Gi, example.org/gpu: "1"}
        limits: {cpu: "1", memory: 1Gi, example.org/gpu: "1", hugepages-2Mi: 4Mi}
        claims: [{name: gpu, request: one}]
      resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
      livenessProbe:
        httpGet: {port: http, path: /, scheme: HTTP, httpHeaders: [{name: X-Probe, value: "1"}]}
        successThreshold: 1
        terminationGracePeriodSeconds: 5
      readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 1, periodSeconds: 5}
      lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
      volumeMounts:
        - {name: scratch, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: Enabled, mountPropagation: None}
        - {name: scratch, mountPath: /b, subPathExpr: $(PLAIN)}
      volumeDevices: [{name: disk, devicePath: /dev/disk}]
  volumes:
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: disk, persistentVolumeClaim: {claimName: disk}}
---
apiVersion: v1
kind: Pod
metadata: {name: volumes}
spec:
  containers: [{name: app, image: "app:latest"}]
  volumes:
    - {name: a, hostPath: {path: /var/log, type: Directory}}
    - {name: b, secret: {secretName: login, defaultMode: 256, items: [{key: user, path: user, mode: 256}]}}
    - {name: c, configMap: {name: settings}}
    - {name: d, nfs: {server: files, path: /share}}
    - {name: e, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.org.example:disk", lun: 1}}
    - {name: f, rbd: {monitors: ["192.0.2.1:6789"], image: disk}}
    - {name: g, csi: {driver: disk.example.org, nodePublishSecretRef: {name: login}}}
    - name: h
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: cpu, resourceFieldRef: {containerName: app, resource: requests.cpu}}
    - name: i
      projected:
        defaultMode: 256
        sources:
          - secret: {name: login, items: [{key: user, path: user}]}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
          - serviceAccountToken: {path: token, expirationSeconds: 600}
    - name: j
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: web}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - {name: k, gcePersistentDisk: {pdName: disk}}
    - {name: l, awsElasticBlockStore: {volumeID: disk}}
    - {name: m, cephfs: {monitors: ["192.0.2.1:6789"]}}
---
apiVersion: v1
kind: Pod
metadata: {name: placement, labels: {app: web, track: stable, team: a}}
spec:
  containers: [{name: app, image: app}]
  nodeSelector: {disk: ssd}
  schedulingGates: [{name: example.org/wait}]
  readinessGates: [{conditionType: example.org/ready}]
  tolerations:
    - {key: gpu, operator: Equal, value: big, effect: NoExecute, tolerationSeconds: 5}
    - {key: spot, operator: Exists}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [one]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: zone, operator: In, values: [a]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: {matchLabels: {app: web}}
          namespaces: [default]
          namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
          matchLabelKeys: [track]
          mismatchLabelKeys: [team]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}}}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      nodeTaintsPolicy: Honor
      labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}
      matchLabelKeys: [track]
---
apiVersion: v1
kind: Pod
metadata: {name: security}
spec:
  os: {name: linux}
  hostUsers: false
  hostNetwork: false
  hostPID: false
  hostIPC: false
  shareProcessNamespace: true
  automountServiceAccountToken: true
  hostname: web
  subdomain: webs
  nodeName: one
  hostAliases: [{ip: 192.0.2.1, hostnames: [db.example.org]}]
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.1], searches: [example.org], options: [{name: ndots, value: "2"}]}
  resources: {requests: {memory: 1Gi}, limits: {cpu: "2", memory: 2Gi}}
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    runAsNonRoot: true
    fsGroup: 1000
    fsGroupChangePolicy: Always
    supplementalGroups: [5]
    supplementalGroupsPolicy: Merge
    seLinuxChangePolicy: Recursive
    seLinuxOptions: {type: container_t}
    seccompProfile: {type: Localhost, localhostProfile: app.json}
    appArmorProfile: {type: Localhost, localhostProfile: app}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  containers:
    - name: app
      image: app
      resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "1"}}
      securityContext:
        runAsUser: 1000
        runAsNonRoot: true
        privileged: false
        allowPrivilegeEscalation: false
        procMount: Default
        capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
        appArmorProfile: {type: RuntimeDefault}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: app, operator: Exists}]}
  template:
    metadata: {labels: {app: web}, annotations: {note: text}}
    spec:
      restartPolicy: Always
      hostNetwork: true
      serviceAccountName: web
      priorityClassName: high
      runtimeClassName: sandbox
      preemptionPolicy: Never
      overhead: {cpu: 100m}
      containers: [{name: app, image: app, ports: [{containerPort: 80, hostPort: 80}], resources: {limits: {cpu: "1"}}}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}},
           matchLabelKeys: [pod-template-hash]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  serviceName: db
  minReadySeconds: 5
  revisionHistoryLimit: 3
  ordinals: {start: 1}
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      restartPolicy: Always
      hostname: db
      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: settings, configMap: {name: settings}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 3
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {restartPolicy: Always, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {restartPolicy: Always, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  replicas: 2
  selector: {app: web}
  template:
    metadata: {labels: {app: web}}
    spec: {restartPolicy: Always, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 60
  ttlSecondsAfterFinished: 60
  managedBy: example.org/jobs
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: app, operator: In, values: [1, 2]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  successPolicy: {rules: [{succeededIndexes: "0-2", succeededCount: 2}]}
  template:
    metadata: {labels: {app: shards}}
    spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec:
  suspend: true
  completions: 2
  manualSelector: true
  selector: {matchLabels: {app: manual}}
  template:
    metadata: {labels: {app: manual}}
    spec: {restartPolicy: OnFailure, nodeSelector: {disk: ssd}, containers: [{name: app, image: app}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/5 1-3 * jan mon"
  timeZone: UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      manualSelector: false
      backoffLimit: 1
      template:
        spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  resources: {requests: {storage: 1Gi}}
  storageClassName: fast
  volumeAttributesClassName: gold
  volumeMode: Block
  volumeName: disk
  selector: {matchLabels: {disk: ssd}}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: remote}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageClassName: fast
  volumeMode: Filesystem
  persistentVolumeReclaimPolicy: Delete
  csi: {driver: disk.example.org, volumeHandle: one, nodePublishSecretRef: {name: login, namespace: default}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 1Gi}
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.example.org
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  externalTrafficPolicy: Cluster
  internalTrafficPolicy: Local
  externalIPs: [192.0.2.1]
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ports:
    - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http, nodePort: 30080}
    - {name: https, port: 443, targetPort: 8443}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {type: ClusterIP, clusterIP: None, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: db.example.org}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
immutable: true
data: {mode: fast}
binaryData: {blob: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: certificate}
type: kubernetes.io/tls
immutable: true
data: {tls.crt: AAEC}
stringData: {tls.key: text}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: kube-public}
spec:
  hard: {pods: "10", requests.cpu: "4", requests.example.org/gpu: "1"}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: kube-public}
spec:
  limits:
    - type: Container
      min: {cpu: 100m}
      defaultRequest: {cpu: 200m}
      default: {cpu: 500m}
      max: {cpu: "2"}
      maxLimitRequestRatio: {cpu: "4"}
    - {type: Pod, max: {memory: 2Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: one, labels: {zone: a}}
spec: {taints: [{key: gpu, value: big, effect: NoSchedule}]}
status: {capacity: {cpu: "4", pods: "110"}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn-version: v1.30}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {runtime: sandbox}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: unconfined
  annotations: {container.apparmor.security.beta.kubernetes.io/old: unconfined}
spec:
  hostNetwork: true
  hostIPC: true
  securityContext:
    runAsUser: 0
    runAsNonRoot: false
    seLinuxOptions: {type: spc_t, user: root}
    seccompProfile: {type: Unconfined}
    sysctls: [{name: kernel.domainname, value: here}]
  initContainers:
    - name: setup
      image: setup
      ports: [{containerPort: 9100}]
      securityContext: {privileged: true, capabilities: {add: [SYS_ADMIN, CHOWN]}, appArmorProfile: {type: Unconfined}}
  containers:
    - name: old
      image: old
      ports: [{containerPort: 800}]
      livenessProbe: {tcpSocket: {host: db, port: 80}}
      lifecycle: {preStop: {httpGet: {host: cache, port: 80}}}
      securityContext: {runAsUser: 0, runAsNonRoot: false, seLinuxOptions: {type: container_engine_t, role: admin}}
    - name: app
      image: app
      readinessProbe: {httpGet: {host: db, port: 80}}
      securityContext: {seccompProfile: {type: Unconfined}, capabilities: {drop: [all]}}
  volumes: [{name: share, nfs: {server: files, path: /share}}, {name: logs, hostPath: {path: /var/log}}]
