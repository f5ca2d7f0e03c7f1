"""Runs the stand-ins in a thread, whenever the cluster changes."""

import threading
from collections.abc import Callable
from functools import partial

from podpath.kube.objects import Obj
from podpath.lab.client import Client
from podpath.lab.mirror import Mirror, revision_of
from podpath.lab.processes import LabError
from podpath.lab.standins import storage
from podpath.lab.standins.node_agent import NodeAgent


class StandIns:
    def __init__(self, api: Client, mirror: Mirror, enabled: bool) -> None:
        self.node_agent = NodeAgent(api, mirror)
        self._duties: dict[str, Callable[[Obj], None]] = {
            "Node": self.node_agent.register,
            "PersistentVolumeClaim": partial(storage.provision, api, mirror),
            "VolumeAttachment": partial(storage.attach, api),
            "Pod": self.node_agent.tend,
        }
        self.delay = 0.0
        """They act once nothing has changed for this long. A real kubelet is far slower than the controllers."""
        self._mirror = mirror
        self._enabled = enabled
        self._acting = threading.Lock()
        self._seen = -1
        self._closed = False
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def enabled(self) -> bool:
        return self._enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        """Once this is set to False, the stand-ins write nothing more."""
        with self._acting:
            self._enabled = value
        self.act()

    def act(self) -> None:
        """Does all that is due now."""
        with self._acting:
            if not self._enabled or self._seen == self._mirror.changes or self._mirror.quiet_for() < self.delay:
                return
            self._seen = self._mirror.changes
            for kind, duty in self._duties.items():
                for obj in sorted(self._mirror.all(kind), key=revision_of):
                    try:
                        duty(obj)
                    except LabError:  # the object changed meanwhile, and that change brings another round
                        continue

    def close(self) -> None:
        self._closed = True
        self.enabled = False

    def _run(self) -> None:
        while not self._closed:
            seen = self._mirror.changes
            self.act()
            self._mirror.wait_for_change(seen, 1)
