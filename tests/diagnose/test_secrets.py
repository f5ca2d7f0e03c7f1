"""Secret values are planted beside every kind of fault, on the very lines that findings point at."""

import base64

import pytest

from podpath.cli.main import main
from podpath.cli.output import FORMATS

PLANTED = "hunter2-planted"
ENCODED = base64.b64encode(PLANTED.encode()).decode()
FIRST = f"""\
{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, immutable: true, stringData: {{password: {PLANTED}}}}}
---
{{apiVersion: v1, kind: Secret, metadata: {{name: Bad_Name}}, data: {{password: {ENCODED}}}}}
---
apiVersion: v1
kind: Secret
metadata: {{name: not-base64}}
data:
  password: {PLANTED}!
---
apiVersion: v1
kind: Pod
metadata: {{name: big}}
spec:
  containers:
  - {{name: a, image: a, resources: {{requests: {{cpu: 9}}}}, env: [{{name: P, value: {PLANTED}}}]}}
---
apiVersion: v1
kind: Pod
metadata: {{name: misspelt}}
spec:
  containers:
  - name: a
    image: a
    arg: [--password={PLANTED}]
    env:
    - name: P
      valeu: {PLANTED}
---
apiVersion: v1
kind: Pod
metadata: {{name: wrong-key}}
spec:
  containers:
  - name: a
    image: a
    env: [{{name: A, value: {PLANTED}}}, {{name: P, valueFrom: {{secretKeyRef: {{name: login, key: pasword}}}}}}]
---
apiVersion: v1
kind: Pod
metadata: {{name: flex}}
spec:
  containers: [{{name: a, image: a}}]
  volumes:
  - {{name: Bad_Name, flexVolume: {{driver: a/b, options: {{login: {PLANTED}}}}}}}
  - {{name: Git_Name, gitRepo: {{repository: "https://me:{PLANTED}@example.org/a"}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {{name: once}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: a
        image: a
        env:
        - name: P
          value: {PLANTED}-1
"""
SECOND = (
    FIRST.replace(f"name: A, value: {PLANTED}", f"name: A, value: {PLANTED}-3")
    .replace(f"password: {PLANTED}}}", f"password: {PLANTED}-new}}")
    .replace(f"{PLANTED}-1", f"{PLANTED}-2")
)


@pytest.mark.parametrize("command", [*(["check", "-v", "-o", each] for each in FORMATS), ["fix"]], ids=" ".join)
def test_no_output_holds_a_secret_value(command, tmp_path, capsys):
    (tmp_path / "1.yaml").write_text(FIRST)
    (tmp_path / "2.yaml").write_text(SECOND)
    assert main([*command, "--nodes", "1x4cpu,8Gi", str(tmp_path / "1.yaml"), str(tmp_path / "2.yaml")]) == 1
    printed = "".join(capsys.readouterr())
    assert "wrong-key" in printed
    assert not [line for line in printed.splitlines() if PLANTED in line or ENCODED in line]
