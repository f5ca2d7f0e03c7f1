"""Who may read logs. As with a kubelet, the cluster decides: by its client CA or a TokenReview, then by its RBAC."""

import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from podpath.errors import InputError
from podpath.kube.objects import Obj, dig
from podpath.node.kube import Kube, core_path
from podpath.node.settings import NodeSettings

_CLUSTER_AUTHENTICATION = core_path("configmaps", "kube-system", "extension-apiserver-authentication")


def server_context(settings: NodeSettings) -> ssl.SSLContext:
    """Trusts no client certificate until a CA is added: in particular, none of the system's."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_mode = ssl.CERT_OPTIONAL
    try:
        if settings.tls_certificate:
            context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
        else:
            with tempfile.NamedTemporaryFile() as file:
                file.write(self_signed(settings.name, settings.address))
                file.flush()
                context.load_cert_chain(file.name)
    except OSError as error:
        raise InputError(f"cannot load this certificate and its key: {error}", str(settings.tls_certificate)) from None
    try:
        if settings.client_ca:
            context.load_verify_locations(settings.client_ca)
    except OSError as error:
        raise InputError(f"cannot load this CA: {error}", str(settings.client_ca)) from None
    return context


async def cluster_client_ca(kube: Kube) -> str | None:
    authority: str | None = dig(await kube.get(_CLUSTER_AUTHENTICATION), "data", "client-ca-file")
    return authority


def self_signed(name: str, address: str) -> bytes:
    """A new key and its certificate, as one PEM text."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)


async def check_access(kube: Kube, node_name: str, request: web.Request) -> None:
    """Raises 401 or 403 unless the caller may `get` this node's `proxy` subresource."""
    caller = _certificate_holder(request) or await _token_holder(kube, request)
    if not caller:
        raise web.HTTPUnauthorized(text="Unauthorized")
    action = {"verb": "get", "version": "v1", "resource": "nodes", "subresource": "proxy", "name": node_name}
    review = {"spec": {**caller, "resourceAttributes": action}}
    if not dig(await kube.create("apis/authorization.k8s.io/v1/subjectaccessreviews", review), "status", "allowed"):
        raise web.HTTPForbidden(text=f"Forbidden (user={caller['user']}, verb=get, resource=nodes, subresource=proxy)")


def _certificate_holder(request: web.Request) -> Obj | None:
    """The handshake has verified any certificate that shows here."""
    subject = [pair for part in dig(request.get_extra_info("peercert"), "subject") or () for pair in part]
    user = dict(subject).get("commonName")
    groups = [value for key, value in subject if key == "organizationName"]
    return {"user": user, "groups": [*groups, "system:authenticated"]} if user else None


async def _token_holder(kube: Kube, request: web.Request) -> Obj | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token or not token.isascii():
        return None
    review = await kube.create("apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": token}})
    if not dig(review, "status", "authenticated"):
        return None
    user = review["status"]["user"]
    return {"user": user["username"], **{part: user.get(part) for part in ("uid", "groups", "extra")}}
