//! Who listens on a loopback port, where there is no filter to have seen the test begin to.

use std::net::SocketAddr;

use super::rules::Owner;

#[cfg(unix)]
pub(super) fn find(address: SocketAddr) -> Owner {
    use super::network::covers;

    if replay_seccomp::hooks::listeners().any(|bound| covers(bound, address)) {
        return Owner::Test;
    }
    #[cfg(target_os = "linux")]
    if let inodes @ [_, ..] = &super::table::listeners_at(address)[..] {
        return match super::table::holders(inodes).any(super::tree::contains) {
            true => Owner::Test,
            false => Owner::Outsider,
        };
    }
    Owner::Nobody
}

/// A row of `netstat -ano` has a protocol, two addresses, a state and a process. Only a listener's
/// second address has the port 0.
#[cfg(not(unix))]
pub(super) fn find(address: SocketAddr) -> Owner {
    let output = std::process::Command::new("netstat").arg("-ano").output();
    let table = output.map(|output| output.stdout).unwrap_or_default();
    let port = format!(":{}", address.port());
    let mut owner = Owner::Nobody;
    for row in String::from_utf8_lossy(&table).lines() {
        if let ["TCP", own, peer, .., process] = Vec::from_iter(row.split_whitespace())[..]
            && own.ends_with(&port)
            && peer.ends_with(":0")
        {
            if process.parse().is_ok_and(super::tree::contains) {
                return Owner::Test;
            }
            owner = Owner::Outsider;
        }
    }
    owner
}
