apiVersion: example.org/v1
kind: Run
metadata: {name: running}
spec: {}
status: {phase: Running}
---
apiVersion: example.org/v1
kind: Run
metadata: {name: done}
spec: {}
status: {phase: Done}
---
apiVersion: example.org/v1
kind: Note
metadata: {name: with-status}
spec: {}
status: {phase: Running}
---
apiVersion: example.org/v1
kind: Note
metadata: {name: plain}
spec: {}
