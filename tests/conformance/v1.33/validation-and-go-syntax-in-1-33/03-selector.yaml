apiVersion: apps/v1
kind: StatefulSet
metadata: {name: bad-selector}
spec:
  selector:
    matchLabels: {app: "not valid"}
    matchExpressions: [{key: tier, operator: In, values: [db, cache]}, {key: app, operator: Exists}]
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: db}]
