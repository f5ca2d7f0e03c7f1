apiVersion: example.org/v1
kind: Run
metadata: {name: running}
spec: {size: 9}
status: {phase: Done}
---
apiVersion: example.org/v1
kind: Run
metadata: {name: done}
spec: {size: 3}
---
apiVersion: example.org/v1
kind: Note
metadata: {name: plain}
spec: {size: 9}
status: {phase: Done}
