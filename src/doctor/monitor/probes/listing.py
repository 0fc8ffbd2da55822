"""Addresses and lists of them, as people write them. No I/O."""

import codecs
import ipaddress
import re
from collections.abc import Iterator

from doctor.drivers.addresses import literal

# A host as it was written, and its addresses or their names.
Listing = dict[str, tuple[str, ...]]

_NAME = re.compile(r'([\w-]{1,63}\.)*(?!\d+\.?$)[\w-]{1,63}\.?')


def words(text: str) -> list[str]:
    return re.findall(r'[^\s,;|"\'\ufeff]+', text)


def lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that say something, by number and without their comments."""
    for number, line in enumerate(text.splitlines(), 1):
        if words(said := line.partition('#')[0]):
            yield number, said.strip()


def address(text: str) -> str:
    """An address in its usual spelling, or a name to look up."""
    found = literal(text)
    if found is None:
        # No name ends in a number: the resolver takes 10.1 for 10.0.0.1.
        if _NAME.fullmatch(text):
            return text.lower()
        raise ValueError(f'{text!r} is neither an address nor a name')
    if isinstance(found, ipaddress.IPv6Address):
        if found.is_link_local or found.scope_id:
            raise ValueError(f'{text} is link-local, which cannot be probed')
        found = found.ipv4_mapped or found
    if found.is_multicast or found.is_unspecified:
        raise ValueError(f'{text} is not the address of one machine')
    return str(found)


def add(listing: Listing, pair: str) -> None:
    """HOST ADDRESS..., or ADDRESS HOST... as in /etc/hosts."""
    cells = words(re.sub(r'=|^([\w.-]+):(?=\s)', r'\1 ', pair))
    if len(cells) < 2:
        raise ValueError(f'expected a host and its address, not {pair!r}')
    first, *others = map(address, cells)
    hosts, found = (others, [first]) if literal(first) else ([first], others)
    for host in hosts:
        if literal(host):
            raise ValueError(f'{host} stands where a host should be named')
        listing[host] = (*listing.get(host, ()), *found)


def parse_file(content: bytes) -> Listing:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode('utf-16' if wide else 'utf-8-sig', 'replace')
    listing: Listing = {}
    for number, line in lines(text):
        if _is_boilerplate(line):
            continue
        try:
            add(listing, line)
        except ValueError as error:
            raise ValueError(f'line {number}: {error}') from None
    if not listing:
        raise ValueError('it lists no host')
    return listing


def _is_boilerplate(line: str) -> bool:
    """Debian's hosts file names multicast groups and the like."""
    return words(line)[-1].startswith('ip6-')
