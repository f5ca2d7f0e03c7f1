"""URLs: an absolute URL or an absolute path, accepted and refused as Go's `url.ParseRequestURI` does."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote
from urllib.parse import quote as escape

from podpath.cel.cost import scan_first
from podpath.cel.errors import EvalError
from podpath.cel.functions import overload, succeeds
from podpath.cel.values import Opaque
from podpath.kube.gotext import quote

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2}).{0,2}")
_BAD_IN_HOST = re.compile(r"[ #/?@\\^`{|}]")
_USER = re.compile(r"[A-Za-z0-9._:~!$&'()*+,;=%@-]*")
_ESCAPED_PATH = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=:@\[\]%/-]*")
_PORT = re.compile(r":([0-9]*)\Z")


@dataclass(frozen=True, slots=True)
class Url(Opaque):
    type_name = "kubernetes.URL"
    scheme: str
    user: str
    host: str
    path: str
    query: str
    fragment: str


def parse_request_uri(text: str) -> Url:
    """Raises EvalError with Go's message."""
    try:
        _split(text, fragment="")
        rest, _, fragment = text.partition("#")
        return _split(rest, fragment)
    except ValueError as error:
        raise EvalError(f"parse {quote(text)}: {error}") from None


def _split(text: str, fragment: str) -> Url:
    if re.search("[\x00-\x1f\x7f]", text):
        raise ValueError("net/url: invalid control character in URL")
    if not text or text[0] == ":":
        raise ValueError("missing protocol scheme" if text else "empty url")
    match = _SCHEME.match(text)
    scheme = match[1].lower() if match else ""
    path, _, query = text[match.end() if match else 0 :].partition("?")
    if not path.startswith("/") and text != "*":
        if not scheme:
            raise ValueError("invalid URI for request")
        return Url(scheme, path, "", "", query, fragment)
    user = host = ""
    if path.startswith("//") and (scheme or not path.startswith("///")):
        authority, slash, rest = path[2:].partition("/")
        user, _, host = authority.rpartition("@")
        path = slash + rest
        _check_authority(user, host)
    if bad := _BAD_ESCAPE.search(host) or _BAD_ESCAPE.search(path):
        raise ValueError(f"invalid URL escape {quote(bad.group())}")
    return Url(scheme, user, unquote(host), path, query, fragment)


def _check_authority(user: str, host: str) -> None:
    if host.startswith("["):
        if "]" not in host:
            raise ValueError("missing ']' in host")
        port = host.rpartition("]")[2]
    else:
        port = host[host.rfind(":") :] if ":" in host else ""
    if port and not _PORT.fullmatch(port):
        raise ValueError(f"invalid port {quote(port)} after host")
    if bad := _BAD_IN_HOST.search(host):
        raise ValueError(f"invalid character {quote(bad.group())} in host name")
    if not _USER.fullmatch(user):
        raise ValueError("net/url: invalid userinfo")


def _url(text: str) -> Url:
    try:
        return parse_request_uri(text)
    except EvalError as error:
        raise EvalError(f"URL parse error during conversion from string: {error}") from None


def _hostname(url: Url) -> str:
    name = _PORT.sub("", url.host)
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


def _escaped_path(url: Url) -> str:
    if _ESCAPED_PATH.fullmatch(url.path):
        return url.path
    return escape(unquote(url.path), safe="/$&+,:;=@", errors="replace")


def _query(url: Url) -> dict[str, list[str]]:
    readable = (pair for pair in url.query.split("&") if ";" not in pair and not _BAD_ESCAPE.search(pair))
    return parse_qs("&".join(readable), keep_blank_values=True)


OVERLOADS = [
    overload("url(string) -> kubernetes.URL", _url, scan_first),
    overload("isURL(string) -> bool", succeeds(_url), scan_first),
    overload("kubernetes.URL getScheme() -> string", lambda url: url.scheme),
    overload("kubernetes.URL getHost() -> string", lambda url: url.host),
    overload("kubernetes.URL getHostname() -> string", _hostname),
    overload("kubernetes.URL getPort() -> string", lambda url: port[1] if (port := _PORT.search(url.host)) else ""),
    overload("kubernetes.URL getEscapedPath() -> string", _escaped_path, lambda url: 1 + len(url.path) // 100),
    overload("kubernetes.URL getQuery() -> map(string,list(string))", _query, lambda url: 1 + len(url.query) // 100),
]
