"""The keys and kubeconfig files of a lab, all made afresh for each one."""

import base64
import json
import secrets
from pathlib import Path


def signing_key() -> str:
    """A new P-256 key, with which the API server signs service account tokens.

    A private key is only a random number below the curve's order, and the server derives the public half, so the
    fixed frame of RFC 5915 around that number does without a cryptography library.
    """
    number = (1 + secrets.randbits(255)).to_bytes(32)
    der = bytes.fromhex("30310201010420") + number + bytes.fromhex("a00a06082a8648ce3d030107")
    return f"-----BEGIN EC PRIVATE KEY-----\n{base64.encodebytes(der).decode()}-----END EC PRIVATE KEY-----\n"


def kubeconfig_text(server: str, certificate: Path, token: str) -> str:
    name = "podpath-lab"
    authority = base64.b64encode(certificate.read_bytes()).decode()
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority-data": authority}}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
    )
