//! Socket addresses, as system calls take and give them.

use std::ffi::OsStr;
use std::net::{SocketAddr, SocketAddrV6};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Where a call connects or sends to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// An IPv4 or IPv6 address.
    Internet(SocketAddr),
    /// A Unix socket. The path of an abstract one starts with `@`.
    Unix(PathBuf),
    /// `AF_UNSPEC`, and the rest read as IPv4. To `connect` it means "disconnect", but an IPv4
    /// socket sends a datagram there.
    Unspecified(SocketAddr),
    /// Nothing that leaves the machine: netlink, or what the kernel will reject.
    Kernel,
    /// An address of the family with this number, such as `AF_PACKET`.
    Other(u16),
}

impl Address {
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Self::Kernel;
        };
        // The BSDs, and so macOS, have a byte for the length and then one for the family.
        let family = match cfg!(target_os = "linux") {
            true => u16::from_ne_bytes(*family),
            false => family[1].into(),
        };
        match i32::from(family) {
            libc::AF_INET => parse_v4(rest).map_or(Self::Kernel, Self::Internet),
            libc::AF_INET6 => parse_v6(rest).map_or(Self::Kernel, Self::Internet),
            libc::AF_UNIX => Self::Unix(parse_path(rest)),
            libc::AF_UNSPEC if bytes.len() < size_of::<libc::sockaddr_in>() => Self::Kernel,
            libc::AF_UNSPEC => parse_v4(rest).map_or(Self::Kernel, Self::Unspecified),
            #[cfg(target_os = "linux")]
            libc::AF_NETLINK => Self::Kernel,
            _ => Self::Other(family),
        }
    }
}

fn parse_path(bytes: &[u8]) -> PathBuf {
    let (mark, name) = bytes
        .strip_prefix(&[0])
        .map_or(("", bytes), |name| ("@", name));
    let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
    OsStr::from_bytes(&[mark.as_bytes(), name].concat()).into()
}

fn parse_v4(bytes: &[u8]) -> Option<SocketAddr> {
    let (port, rest) = bytes.split_first_chunk()?;
    let ip: [u8; 4] = *rest.first_chunk()?;
    Some((ip, u16::from_be_bytes(*port)).into())
}

fn parse_v6(bytes: &[u8]) -> Option<SocketAddr> {
    let (port, rest) = bytes.split_first_chunk()?;
    let (_flow, rest) = rest.split_first_chunk::<4>()?;
    let (ip, rest) = rest.split_first_chunk::<16>()?;
    let scope = rest.first_chunk().copied().map_or(0, u32::from_ne_bytes);
    Some(SocketAddrV6::new((*ip).into(), u16::from_be_bytes(*port), 0, scope).into())
}

/// The bytes of a `sockaddr_in` or a `sockaddr_in6`.
#[cfg(target_os = "linux")]
pub(crate) fn encode(address: SocketAddr) -> Vec<u8> {
    let port = address.port().to_be_bytes();
    match address {
        SocketAddr::V4(address) => {
            let family = (libc::AF_INET as u16).to_ne_bytes();
            [&family[..], &port, &address.ip().octets(), &[0; 8]].concat()
        }
        SocketAddr::V6(address) => {
            let family = (libc::AF_INET6 as u16).to_ne_bytes();
            let scope = address.scope_id().to_ne_bytes();
            [&family[..], &port, &[0; 4], &address.ip().octets(), &scope].concat()
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::{Address, encode};

    #[test]
    fn an_address_is_read_back_and_a_cut_one_is_left_to_the_kernel() {
        for text in ["192.0.2.7:443", "[2001:db8::1]:53", "[fe80::1%3]:8080"] {
            let address = text.parse().unwrap();
            let bytes = encode(address);
            assert_eq!(Address::parse(&bytes), Address::Internet(address));
            for length in 0..8 {
                assert_eq!(Address::parse(&bytes[..length]), Address::Kernel);
            }
        }
    }
}
