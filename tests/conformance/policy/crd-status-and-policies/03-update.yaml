apiVersion: example.org/v1
kind: Run
metadata: {name: running}
spec: {size: 2}
---
apiVersion: example.org/v1
kind: Run
metadata: {name: done}
spec: {size: 2}
status: {phase: Running}
---
apiVersion: example.org/v1
kind: Note
metadata: {name: plain}
spec: {}
status: {phase: Running}
