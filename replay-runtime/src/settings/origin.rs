//! The patterns with which settings name origins.

use crate::exchange::{Error, ErrorKind, shorten};
use crate::syntax::url::{Target, is_loopback, split_port};

/// Whether a target fits `pattern`: an origin, a host with or without a port, or `*.host`.
pub(super) fn fits(pattern: &str, target: &Target<'_>) -> bool {
    let pattern = pattern.to_ascii_lowercase();
    let allowed_origin = Target::web(&pattern).origin();
    let own_origin = target.origin();
    let own_host = target.host.to_ascii_lowercase();
    let (allowed, own) = match (
        allowed_origin.split_once("://"),
        own_origin.split_once("://"),
    ) {
        (Some((allowed, _)), Some((own, _))) if allowed != own => return false,
        (Some((_, allowed)), Some((_, own))) => (allowed, own),
        _ => (&pattern[..], &own_host[..]),
    };
    let host_fits = |host: &str| match allowed.strip_prefix('*') {
        Some(domain) => domain.starts_with('.') && host.ends_with(domain),
        None => allowed == host,
    };
    let (name, _) = split_port(own);
    // A test's own servers take a new port on each run.
    let allows_any_port = is_loopback(name) || !pattern.contains("://");
    host_fits(own) || (allows_any_port && host_fits(name))
}

/// Refuses a pattern with a path, which would seem to narrow it and would not.
pub(super) fn check_pattern(setting: &str, pattern: &str) -> Result<(), Error> {
    let host = match pattern.split_once("://") {
        Some((_, rest)) => rest.trim_end_matches('/'),
        None => pattern,
    };
    if !host.is_empty() && !host.contains(['/', '?', '#', ',', ' ']) {
        return Ok(());
    }
    let report = format!(
        "`{setting}` has `{}`: an origin is `scheme://host[:port]`, a host, `*.host`, or a name \
         from `origin_names`",
        shorten(pattern, 80)
    );
    Err(Error::new(ErrorKind::Settings, report))
}

/// Checks one item of `origin_names`, and gives its origin in the usual spelling.
pub(super) fn check_named(name: &str, url: &str) -> Result<String, Error> {
    let refuse = |problem: &str| {
        let report = format!("`origin_names` has `{}`: {problem}", shorten(name, 40));
        Err(Error::new(ErrorKind::Settings, report))
    };
    let is_label_byte = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    if name.is_empty() || !name.bytes().all(is_label_byte) {
        return refuse("a name is made of lower-case letters, digits, `-` and `_`");
    }
    let target = Target::web(url);
    if target.host.is_empty() || target.path != "/" {
        return refuse("an origin is `scheme://host[:port]`");
    }
    Ok(target.origin())
}
