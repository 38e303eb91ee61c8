//! Making an upstream's cookies valid for the server that takes its place.

use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};

/// Takes off the attributes that would make a client refuse a cookie from `http://127.0.0.1`.
pub(super) fn make_local(headers: &mut HeaderMap) {
    for (_, value) in headers.iter_mut().filter(|(name, _)| *name == SET_COOKIE) {
        let mut parts = value.as_bytes().split(|byte| *byte == b';');
        let pair = parts.next().unwrap_or_default();
        // The clients that know these prefixes demand `Secure`, and take loopback for secure.
        let needs_secure = pair.starts_with(b"__Secure-") || pair.starts_with(b"__Host-");
        let mut kept = vec![pair];
        kept.extend(parts.filter(|attribute| {
            let name = attribute.split(|byte| *byte == b'=').next();
            let name = name.unwrap_or_default().trim_ascii().to_ascii_lowercase();
            name != b"domain" && (name != b"secure" || needs_secure)
        }));
        if let Ok(local) = HeaderValue::from_bytes(&kept.join(&b';')) {
            *value = local;
        }
    }
}
