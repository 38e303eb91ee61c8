//! The machine's hosts file. A client finds its names without us, so we see only their addresses.

use std::fs;
use std::net::IpAddr;
use std::sync::LazyLock;

static HOSTS: LazyLock<Vec<(IpAddr, String)>> = LazyLock::new(|| {
    let text = fs::read("/etc/hosts").unwrap_or_default();
    let mut hosts = Vec::new();
    for line in String::from_utf8_lossy(&text).lines() {
        let mut words = line.split('#').next().unwrap_or("").split_whitespace();
        if let Some(Ok(address)) = words.next().map(str::parse::<IpAddr>) {
            hosts.extend(words.map(|name| (address, name.to_ascii_lowercase())));
        }
    }
    hosts
});

/// The names of `host`, if it is an address.
pub(super) fn names_of(host: &str) -> impl Iterator<Item = &'static str> + use<> {
    let address = host.parse::<IpAddr>().ok();
    let hosts = address.into_iter().flat_map(|_| HOSTS.iter());
    let own = hosts.filter(move |(own, _)| Some(*own) == address);
    own.map(|(_, name)| &name[..])
}

#[cfg(unix)]
pub(super) fn has(name: &str) -> bool {
    HOSTS.iter().any(|(_, own)| own == name)
}
