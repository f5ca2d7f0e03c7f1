# A pod for a virtual node. Of the objects that it names only `greeting` exists; the others are optional.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  text: hello
---
apiVersion: v1
kind: Pod
metadata:
  name: first-job
spec:
  restartPolicy: Never
  nodeSelector:
    virtual-node.interlink/type: virtual-kubelet
  tolerations:
    - {key: virtual-node.interlink/no-schedule, operator: Exists}
  containers:
    - name: main
      image: busybox:1.37
      command: [sh, -c, 'echo "$GREETING from $HOSTNAME"; find /in | sort']
      resources:
        limits: {cpu: "1", memory: 100Mi}
      env:
        - name: GREETING
          valueFrom:
            configMapKeyRef: {name: greeting, key: text}
      volumeMounts:
        - {name: overrides, mountPath: /in/overrides}
        - {name: tls, mountPath: /in/tls}
        - {name: bundle, mountPath: /in/bundle}
  volumes:
    - name: overrides
      configMap: {name: overrides, optional: true}
    - name: tls
      secret: {secretName: tls, optional: true}
    - name: bundle
      projected:
        sources:
          - configMap: {name: extras, optional: true}
          - secret: {name: licence, optional: true}
          - configMap:
              name: greeting
              optional: true
              items:
                - {key: text, path: greeting.txt}
                - {key: farewell, path: farewell.txt}
