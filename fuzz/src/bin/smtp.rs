//! No bytes from a mail client, or from the real server, make a session panic or hang.

#![no_main]

use std::io;

use replay_fuzz::sockets::{Peer, converse};
use replay_runtime::smtp::Listen;

const ENVELOPE: &[u8] = b"EHLO a\r\nMAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\n";
const END: &[u8] = b"\r\n.\r\nQUIT\r\n";
const REPLIES: &[u8] = b"220 a\r\n250 a\r\n250 a\r\n250 a\r\n354 a\r\n250 a\r\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else {
        return;
    };
    let part = |head: &[u8]| [ENVELOPE, head, bytes, END].concat();
    // A connection that is reset is no fault.
    let _ = match choice % 5 {
        0 => record(&[b"EHLO a\r\n", bytes].concat(), REPLIES),
        1 => record(&part(b""), REPLIES),
        2 => record(
            &part(b"Content-Type: multipart/mixed; boundary=a\r\n\r\n--a\r\n"),
            REPLIES,
        ),
        3 => record(
            &part(b"Content-Transfer-Encoding: quoted-printable\r\nSubject: =?utf-8?"),
            REPLIES,
        ),
        _ => record(&[ENVELOPE, END].concat(), bytes),
    };
});

fn record(from_client: &[u8], from_server: &[u8]) -> io::Result<()> {
    let start = |listen: Listen, address: &str| {
        Ok(listen
            .smtp(&format!("smtp://{address}?tls=off"))?
            .url()
            .to_owned())
    };
    converse(start, Peer(from_client), Peer(from_server))
}
