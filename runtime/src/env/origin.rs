//! The address that a proxied request came from.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// The leftmost public address in the value of an `X-Forwarded-For` header.
///
/// It passes over blanks, junk, and addresses that no client on the internet has: private, shared (100.64/10),
/// loopback, link-local, unspecified, multicast and reserved ones. An entry may have a port, brackets or quotes. An IPv4
/// address in IPv6 form (`::ffff:70.41.3.18`) counts as the IPv4 address.
///
/// **Clients can forge this header.** Use the result to group and describe traffic, never to grant access.
///
/// ```
/// let origin = matchregex::env::origin_ip("10.5.49.216, 70.41.3.18, 192.168.1.103");
/// assert_eq!(origin, Some([70, 41, 3, 18].into()));
/// ```
pub fn origin_ip(header: &str) -> Option<IpAddr> {
    header.split(',').filter_map(address).find(|address| match address {
        IpAddr::V4(address) => is_public_v4(*address),
        IpAddr::V6(address) => is_public_v6(*address),
    })
}

fn address(entry: &str) -> Option<IpAddr> {
    let entry = entry.trim().trim_matches('"');
    let bare = entry.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(entry);
    let address = bare.parse().or_else(|_| entry.parse().map(|socket: SocketAddr| socket.ip()));
    address.ok().map(|address| address.to_canonical())
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_shared = matches!(address.octets(), [100, 64..=127, ..]);
    // 0/8 is "this network"; from 224 on come multicast, the reserved block and broadcast.
    let is_unicast = matches!(address.octets(), [1..=223, ..]);
    is_unicast && !(is_shared || address.is_private() || address.is_loopback() || address.is_link_local())
}

/// Global unicast addresses are 2000::/3, which leaves out every local kind at once.
fn is_public_v6(address: Ipv6Addr) -> bool {
    matches!(address.segments(), [0x2000..=0x3fff, ..])
}
