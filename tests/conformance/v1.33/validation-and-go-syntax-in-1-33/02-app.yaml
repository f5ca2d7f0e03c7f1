apiVersion: apps/v1
kind: Deployment
metadata: {name: mismatched}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: front, tier: web}}
    spec:
      containers: [{name: main, image: web, resources: {limits: {gpu: 1}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: key-used-twice}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: web}]
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
        matchLabelKeys: [app]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: claim-without-modes}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: db}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: device-claim-is-dropped}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: missing}]
  containers: [{name: main, image: app, resources: {claims: [{name: gpu}]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: unconfined, namespace: guarded}
spec:
  containers: [{name: main, image: app, securityContext: {appArmorProfile: {type: Unconfined}}}]
