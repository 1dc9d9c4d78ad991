//! The address that a proxied request came from.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// The leftmost public address in the value of an `X-Forwarded-For` header.
///
/// It passes over blanks, junk, multicast, and what IANA's special-purpose registries say is not globally reachable:
/// private, shared, loopback, link-local, benchmarking, documentation and reserved addresses, among others. An entry
/// may have a port, brackets or quotes. An IPv4 address in IPv6 form (`::ffff:70.41.3.18`, or `64:ff9b::70.41.3.18` from
/// a translator) counts as the IPv4 address.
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
    let address = bare.parse().or_else(|_| entry.parse().map(|socket: SocketAddr| socket.ip())).ok()?;
    Some(match address {
        IpAddr::V6(translated) if matches!(translated.segments(), [0x64, 0xff9b, 0, 0, 0, 0, _, _]) => {
            Ipv4Addr::from_bits(translated.to_bits() as u32).into()
        }
        _ => address.to_canonical(),
    })
}

/// The first arm that fits decides, as the narrowest block does in the registry.
fn is_public_v4(address: Ipv4Addr) -> bool {
    match address.octets() {
        [0 | 127, ..] => false,                                         // this network, loopback
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => false,        // private
        [100, 64..=127, ..] => false,                                   // shared
        [169, 254, ..] => false,                                        // link-local
        [192, 0, 0, 9 | 10] => true,                                    // PCP and TURN anycast
        [192, 0, 0, _] => false,                                        // other protocol assignments
        [192, 0, 2, _] | [198, 51, 100, _] | [203, 0, 113, _] => false, // documentation
        [192, 88, 99, _] => false,                                      // 6to4 and 6a44 relays
        [198, 18 | 19, ..] => false,                                    // benchmarking
        [224..=255, ..] => false,                                       // multicast, reserved, broadcast
        _ => true,
    }
}

/// The registry leaves Teredo and 6to4 (2002::/16) undecided. Clients do come from there, so they count as public.
fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        [0x2001, 0, ..] => true,                                // Teredo
        [0x2001, 1, 0, 0, 0, 0, 0, 1..=3] => true,              // PCP, TURN and DNS-SD anycast
        [0x2001, 3, ..] | [0x2001, 4, 0x112, ..] => true,       // AMT, AS112
        [0x2001, 0x20..=0x3f, ..] => true,                      // ORCHIDv2, drone identifiers
        [0x2001, 0..=0x1ff, ..] => false,                       // other protocol assignments, benchmarking
        [0x2001, 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => false, // documentation
        [first, ..] => (0x2000..=0x3fff).contains(&first),      // global unicast, which no local kind is
    }
}
