"""The hub's config: from the mounted values to KubeSpawner's settings."""

import json
import os
from pathlib import Path

c = get_config()
values = json.loads(Path("/etc/minihub/secret/values.json").read_text())
user = values["singleuser"]

c.JupyterHub.spawner_class = "kubespawner.KubeSpawner"
c.JupyterHub.allow_named_servers = values["hub"]["allowNamedServers"]
c.JupyterHub.hub_connect_url = f"http://hub:{os.environ['HUB_SERVICE_PORT']}"

spawner = c.KubeSpawner
spawner.namespace = os.environ["POD_NAMESPACE"]
spawner.mem_guarantee = user["memory"]["guarantee"]
spawner.environment = user["extraEnv"]
spawner.profile_list = user["profileList"]
spawner.extra_pod_config = user["extraPodConfig"]
for strength in ("required", "preferred"):
    spawner[f"pod_affinity_{strength}"] = user["extraPodAffinity"][strength]
    spawner[f"pod_anti_affinity_{strength}"] = user["extraPodAntiAffinity"][strength]
user_nodes = {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["user"]}]}
spawner.node_affinity_preferred = [{"weight": 100, "preference": user_nodes}]
spawner.storage_pvc_ensure = True
spawner.storage_capacity = "1Gi"
spawner.pvc_name_template = user["storage"]["dynamic"]["pvcNameTemplate"]
spawner.volumes = [{"name": "home", "persistentVolumeClaim": {"claimName": "{pvc_name}"}}]
spawner.volume_mounts = [{"name": "home", "mountPath": "/home/jovyan"}]
if values["scheduling"]["podPriority"]["enabled"]:
    spawner.priority_class_name = "user"

for section, settings in values["hub"]["config"].items():
    c[section].update(settings)
for _, code in sorted(values["hub"]["extraConfig"].items()):
    exec(code)
