//! URLs whose origin a recorder has replaced, as VCR's `filter_sensitive_data` does.

/// What opens a placeholder, and what closes it.
const BRACKETS: [(&str, &str); 6] = [
    ("<", ">"),
    ("%3C", "%3E"),
    ("{{", "}}"),
    ("${", "}"),
    ("{", "}"),
    ("[", "]"),
];

/// A URL with a named origin in the place of its placeholder.
pub(super) struct NamedOrigin {
    /// The name that the setting `origin_names` must give the real origin.
    pub(super) name: String,
    pub(super) url: String,
}

/// `None` unless a placeholder stands for the whole origin, or for the whole host.
pub(super) fn named(url: &str) -> Option<NamedOrigin> {
    let url = url.trim();
    let after_scheme = ["https://", "http://"]
        .iter()
        .find_map(|own| url.strip_prefix(own));
    let start = after_scheme.unwrap_or(url);
    let bracketed = BRACKETS
        .iter()
        .find_map(|(open, close)| start.strip_prefix(open)?.split_once(close));
    let (placeholder, rest) = bracketed.or_else(|| {
        let (word, rest) = start.split_at(start.find(['/', '?']).unwrap_or(start.len()));
        let is_constant = word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || b"_$".contains(&byte));
        (is_constant && after_scheme.is_none()).then_some((word, rest))
    })?;
    let rest = rest.trim_start_matches(['>', '}']);
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let is_port = authority
        .strip_prefix(':')
        .is_some_and(|own| own.parse::<u16>().is_ok());
    let is_address = placeholder.parse::<std::net::Ipv6Addr>().is_ok();
    // After a scheme it may be a user, or a part of the host.
    if is_address || (after_scheme.is_some() && !authority.is_empty() && !is_port) {
        return None;
    }
    let rest = if is_port {
        &rest[authority.len()..]
    } else {
        rest
    };
    let words = placeholder.split(|sign: char| !sign.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty()))
        .join("_")
        .to_lowercase();
    let url = format!(
        "http://{name}.invalid/{}",
        rest.strip_prefix('/').unwrap_or(rest)
    );
    (1..=63)
        .contains(&name.len())
        .then_some(NamedOrigin { name, url })
}
