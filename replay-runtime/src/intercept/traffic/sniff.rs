//! Telling a connection's protocol from its first bytes.

use memchr::memmem;

use crate::wire::{FirstSpeaker, PROTOCOLS};

/// A first line that is longer than this is left to the HTTP server to judge.
const LONGEST_LINE: usize = 16 * 1024;

/// What a client speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Speech {
    Tls,
    /// HTTP/1, or the preface of HTTP/2.
    Http,
    /// The socket protocol of this name.
    Wire(&'static str),
    Unknown,
}

/// `None` if it takes more bytes to tell.
pub(super) fn recognize(bytes: &[u8]) -> Option<Speech> {
    match bytes {
        [] | [0x16] => None,
        // A handshake record, and the major version of every TLS.
        [0x16, 0x03, ..] => Some(Speech::Tls),
        [b'A'..=b'Z', ..] => recognize_line(bytes),
        _ => recognize_wire(|first| match first {
            FirstSpeaker::Client(starts) => starts(bytes),
            FirstSpeaker::Server { .. } => Some(false),
        }),
    }
}

/// Many protocols begin with a word in capitals. Only HTTP's line ends in its version.
fn recognize_line(bytes: &[u8]) -> Option<Speech> {
    let Some(end) = bytes.iter().position(u8::is_ascii_control) else {
        return (bytes.len() > LONGEST_LINE).then_some(Speech::Http);
    };
    let last_word = bytes[..end].rsplit(|&byte| byte == b' ').next()?;
    Some(match last_word {
        b"HTTP/1.0" | b"HTTP/1.1" | b"HTTP/2.0" => Speech::Http,
        _ => Speech::Unknown,
    })
}

/// The protocol of a server's first bytes. `None` if it takes more to tell, or if they start none.
pub(super) fn recognize_greeting(bytes: &[u8]) -> Option<Speech> {
    if !is_greeting(bytes) {
        return None;
    }
    recognize_wire(|first| match first {
        FirstSpeaker::Server { greeting, .. } => greeting(bytes),
        FirstSpeaker::Client(_) => Some(false),
    })
}

fn recognize_wire(is_spoken: impl Fn(FirstSpeaker) -> Option<bool>) -> Option<Speech> {
    let mut speech = Some(Speech::Unknown);
    for protocol in PROTOCOLS {
        match is_spoken(protocol.first_speaker) {
            Some(true) => return Some(Speech::Wire(protocol.name)),
            Some(false) => {}
            None => speech = None,
        }
    }
    speech
}

/// Whether a server's first bytes start a protocol. HTTP/2 sends its settings unasked, and HTTP/1
/// may say that it has waited long enough.
fn is_greeting(bytes: &[u8]) -> bool {
    const SETTINGS: u8 = 4;
    !matches!(
        bytes,
        [] | [0] | [0, 0] | [0, 0, _] | [0, 0, _, SETTINGS, ..]
    ) && !bytes.starts_with(b"HTTP/")
}

/// Whether a TLS ClientHello lists HTTP among its protocols, where each has its length in front.
pub(super) fn offers_http(hello: &[u8]) -> bool {
    let names: [&[u8]; 2] = [b"\x08http/1.1", b"\x02h2"];
    names.iter().any(|name| memmem::find(hello, name).is_some())
}

#[cfg(test)]
mod tests {
    use super::{Speech, recognize};

    #[test]
    fn a_protocol_is_told_however_its_first_bytes_are_split() {
        let cases: [(&[u8], Speech); 7] = [
            (b"GET /a?b=c HTTP/1.1\r\nHost: x\r\n", Speech::Http),
            (b"M-SEARCH * HTTP/1.0\n", Speech::Http),
            (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", Speech::Http),
            (b"\x16\x03\x01\x02\x00", Speech::Tls),
            (b"GET key\r\n", Speech::Unknown),
            (b"SSH-2.0-OpenSSH_9.2\r\n", Speech::Unknown),
            (b"AMQP\x00\x00\x09\x01", Speech::Unknown),
        ];
        for (bytes, speech) in cases {
            assert_eq!(recognize(bytes), Some(speech));
            for length in 0..bytes.len() {
                assert!(recognize(&bytes[..length]).is_none_or(|early| early == speech));
            }
        }
    }
}
