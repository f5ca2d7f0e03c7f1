"""IP addresses and CIDR ranges. Kubernetes refuses zones, leading zeros and IPv4-mapped addresses."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from podpath.cel.cost import scan_first
from podpath.cel.errors import NO_OVERLOAD, EvalError
from podpath.cel.functions import overload, succeeds
from podpath.cel.values import Opaque
from podpath.kube.gotext import quote

Address = IPv4Address | IPv6Address

_BAD_RANGE = "network address parse error during conversion from string"
_BROADCAST = IPv4Address("255.255.255.255")


@dataclass(frozen=True, slots=True)
class Ip(Opaque):
    type_name = "net.IP"
    address: Address


@dataclass(frozen=True, slots=True)
class Cidr(Opaque):
    type_name = "net.CIDR"
    address: Address
    bits: int

    def masked(self) -> "Cidr":
        return Cidr(ip_network((self.address, self.bits), strict=False).network_address, self.bits)

    def holds(self, address: Address) -> bool:
        return address in ip_network((self.address, self.bits), strict=False)


def _address(text: str) -> Address:
    try:
        return ip_address(text)
    except ValueError:
        raise EvalError(f"ParseAddr({quote(text)}): {_diagnose(text)}") from None


def _diagnose(text: str) -> str:
    separator = re.search("[.:]", text)
    if not separator:
        return "unable to parse IP"
    if separator.group() == ":":
        stray = re.search("[^0-9A-Fa-f:].*", text)
        return f"each colon-separated field must have at least one digit (at {quote(stray.group() if stray else text)})"
    fields, offset = text.split("."), 0
    for position, field in enumerate(fields):
        digits = re.split("[^0-9]", field)[0]
        if position == 4:
            return "IPv4 address too long"
        if len(digits) > 1 and digits[0] == "0":
            return "IPv4 field has octet with leading zero"
        if int(digits[:4] or 0) > 255:
            return "IPv4 field has value >255"
        if digits != field:
            return f"unexpected character (at {quote(text[offset + len(digits) :])})"
        if not field:
            return f"IPv4 field must have at least one digit (at {quote(text[offset:] or '.')})"
        offset += len(field) + 1
    return "IPv4 address too short"


def _refuse_mapped(address: Address, text: str) -> None:
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        raise EvalError(f"IPv4-mapped IPv6 address {quote(text)} is not allowed")


def _ip(text: str) -> Ip:
    try:
        address = _address(text)
    except EvalError as error:
        raise EvalError(f"IP Address {quote(text)} parse error during conversion from string: {error}") from None
    if "%" in text:
        raise EvalError(f"IP address {quote(text)} with zone value is not allowed")
    _refuse_mapped(address, text)
    return Ip(address)


def _prefix(text: str) -> Cidr:
    written, slash, bits = text.rpartition("/")
    if not slash:
        raise EvalError("no '/'")
    address = _address(written)
    if "%" in written:
        raise EvalError("IPv6 zones cannot be present in a prefix")
    if not re.fullmatch("0|[1-9][0-9]{0,17}", bits):
        raise EvalError(f"bad bits after slash: {quote(bits)}")
    if int(bits) > address.max_prefixlen:
        raise EvalError("prefix length out of range")
    return Cidr(address, int(bits))


def _range(text: str) -> Cidr:
    try:
        cidr = _prefix(text)
    except EvalError as error:
        raise EvalError(f"{_BAD_RANGE}: netip.ParsePrefix({quote(text)}): {error}") from None
    _refuse_mapped(cidr.address, text)
    return cidr


def _cidr(text: str) -> Cidr:
    try:
        return _range(text)
    except EvalError as error:
        raise EvalError(f"{_BAD_RANGE}: {error}") from None


def _holds_text(cidr: Cidr, text: str) -> bool:
    try:
        return cidr.holds(_ip(text).address)
    except EvalError:
        raise EvalError(NO_OVERLOAD) from None


def _covers(outer: Cidr, inner: Cidr) -> bool:
    return outer.bits <= inner.bits and outer.holds(inner.address)


def _is_link_local_multicast(ip: Ip) -> bool:
    packed = ip.address.packed
    return packed[:3] == b"\xe0\x00\x00" if len(packed) == 4 else packed[0] == 0xFF and packed[1] & 0x0F == 2


def _is_global_unicast(ip: Ip) -> bool:
    address = ip.address
    special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not special and address != _BROADCAST


OVERLOADS = [
    overload("ip(string) -> net.IP", _ip, scan_first),
    overload("isIP(string) -> bool", succeeds(_ip), scan_first),
    overload("ip.isCanonical(string) -> bool", lambda text: str(_ip(text).address) == text, scan_first),
    overload("string(net.IP) -> string", lambda ip: str(ip.address)),
    overload("net.IP family() -> int", lambda ip: ip.address.version),
    overload("net.IP isUnspecified() -> bool", lambda ip: ip.address.is_unspecified),
    overload("net.IP isLoopback() -> bool", lambda ip: ip.address.is_loopback),
    overload("net.IP isLinkLocalUnicast() -> bool", lambda ip: ip.address.is_link_local),
    overload("net.IP isLinkLocalMulticast() -> bool", _is_link_local_multicast),
    overload("net.IP isGlobalUnicast() -> bool", _is_global_unicast),
    overload("cidr(string) -> net.CIDR", _cidr, scan_first),
    overload("isCIDR(string) -> bool", succeeds(_cidr), scan_first),
    overload("string(net.CIDR) -> string", lambda cidr: f"{cidr.address}/{cidr.bits}"),
    overload("net.CIDR ip() -> net.IP", lambda cidr: Ip(cidr.address)),
    overload("net.CIDR prefixLength() -> int", lambda cidr: cidr.bits),
    overload("net.CIDR masked() -> net.CIDR", Cidr.masked),
    overload("net.CIDR containsIP(net.IP) -> bool", lambda cidr, ip: cidr.holds(ip.address)),
    overload("net.CIDR containsIP(string) -> bool", _holds_text),
    overload("net.CIDR containsCIDR(net.CIDR) -> bool", _covers),
    overload("net.CIDR containsCIDR(string) -> bool", lambda cidr, text: _covers(cidr, _cidr(text))),
]
