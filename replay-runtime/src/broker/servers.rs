//! Which recorded server each of a run's servers is, where targets do not say.
//!
//! A server is known by the variable that holds its URL, or else by its address. Those may differ
//! on another machine, and then its port or the order of first use decides. A lone server of its
//! protocol may be anywhere.
#![cfg_attr(not(all(feature = "intercept", feature = "redis")), allow(dead_code))]

use crate::cassette::Server;

/// One server of a run.
pub(crate) struct SeenServer {
    /// What would be stored of it.
    pub(super) server: Server,
    /// It is unknown in a replay that has no URL.
    pub(super) address: Option<String>,
    /// Its position in the cassette's list.
    pub(super) recorded: Option<usize>,
    /// What its entries call it. Those of a protocol's first server need not.
    pub(super) label: Option<String>,
    /// Whether a call has come from a client that had not logged in.
    pub(super) has_anonymous_call: bool,
}

/// A server, as its stand-in knows it.
pub(crate) struct KnownServer {
    pub(super) position: usize,
    /// What its requests call it.
    pub(crate) label: Option<String>,
    /// Unset for an older cassette, which tells apart neither servers nor sessions.
    pub(crate) is_told_apart: bool,
    pub(super) needs_login: bool,
}

/// Finds or adds a server, and gives its position in `seen`. `names` has the best name first.
pub(super) fn see(
    seen: &mut Vec<SeenServer>,
    recorded: &[Server],
    protocol: &str,
    address: Option<String>,
    names: &[String],
) -> usize {
    let is_own = |server: &Server| server.protocol == protocol;
    let is_same =
        |own: &SeenServer| is_own(&own.server) && own.address == address && address.is_some();
    let position = seen.iter().position(is_same).unwrap_or_else(|| {
        let claimed = claim(seen, recorded, protocol, address.is_some(), names);
        let rank = match claimed {
            Some(claimed) => recorded[..claimed].iter().filter(|own| is_own(own)).count(),
            None => {
                let others = seen
                    .iter()
                    .filter(|own| is_own(&own.server) && own.recorded.is_none());
                others.count() + recorded.iter().filter(|own| is_own(own)).count()
            }
        };
        let name = claimed
            .map_or(names, |own| &recorded[own].names)
            .first()
            .cloned();
        seen.push(SeenServer {
            server: Server {
                protocol: protocol.to_owned(),
                ..Server::default()
            },
            address: address.clone(),
            recorded: claimed,
            label: (rank > 0).then(|| name.unwrap_or_else(|| format!("number {}", rank + 1))),
            has_anonymous_call: false,
        });
        seen.len() - 1
    });
    let server = &mut seen[position];
    // The first name is the label, so a server that has been numbered takes none.
    let is_numbered = server.server.names.is_empty()
        && server
            .label
            .as_ref()
            .is_some_and(|own| Some(own) != names.first());
    if let Some(name) = names
        .first()
        .filter(|own| !server.server.names.contains(own) && !is_numbered)
    {
        server.server.names.push(name.clone());
    }
    position
}

/// The recorded server that a new one is.
fn claim(
    seen: &[SeenServer],
    recorded: &[Server],
    protocol: &str,
    has_address: bool,
    names: &[String],
) -> Option<usize> {
    let all = Vec::from_iter((0..recorded.len()).filter(|own| recorded[*own].protocol == protocol));
    let takers = |position: usize| {
        seen.iter()
            .filter(move |own| own.recorded == Some(position))
    };
    // Two addresses are two servers, but a server with no address may be any.
    let may_be = |own: &&usize| !has_address || takers(**own).all(|taker| taker.address.is_none());
    let is_free = |own: &&usize| takers(**own).next().is_none();
    let port = |name: &str| Some(name.rsplit_once(':')?.1.to_owned());
    let has_name = |own: &&usize| {
        recorded[**own]
            .names
            .iter()
            .any(|name| names.contains(name))
    };
    let has_port = |own: &&usize| {
        let mut ports = recorded[**own].names.iter().filter_map(|name| port(name));
        ports.any(|stored| {
            names
                .iter()
                .any(|name| port(name).as_ref() == Some(&stored))
        })
    };
    let named = all.iter().find(has_name);
    let by_port = || all.iter().filter(is_free).find(has_port);
    let in_order = || all.iter().find(is_free).or_else(|| all.iter().find(may_be));
    named.or_else(by_port).or_else(in_order).copied()
}

/// The list for a new cassette.
pub(super) fn to_stored(seen: &[SeenServer]) -> Vec<Server> {
    let stored = |own: &SeenServer| {
        let protocol = &own.server.protocol;
        let is_alone = seen
            .iter()
            .filter(|other| other.server.protocol == *protocol)
            .count()
            == 1;
        Server {
            protocol: protocol.clone(),
            names: if is_alone {
                Vec::new()
            } else {
                own.server.names.clone()
            },
            has_login: own.server.has_login && !own.has_anonymous_call,
        }
    };
    let mut servers = Vec::from_iter(seen.iter().map(stored));
    servers.sort_by(|one, other| one.protocol.cmp(&other.protocol));
    servers
}
