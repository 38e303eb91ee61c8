//! No bytes from a MySQL client, or from the real server, make a session panic or hang.

#![no_main]

use std::io;

use replay_fuzz::sockets::{Peer, converse};
use replay_runtime::mysql::Listen;

const GREETING: &[u8] =
    b"\x0a8\0\x07\0\0\x0012345678\0\xff\xf7\x2d\x02\0\xff\0\x15\0\0\0\0\0\0\0\0\0\0\
    abcdefghijkl\0caching_sha2_password\0";
const LOGIN: &[u8] = b"\x09\xa2\x0f\0\0\0\0\x01\x2d\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\
    app\0\x01xshop\0caching_sha2_password\0";
const OK: &[u8] = b"\0\0\0\x02\0\0\0";
const END: &[u8] = b"\xfe\0\0\x02\0";

/// The answer to a PREPARE with one parameter.
const PREPARED: [&[u8]; 3] = [b"\0\x01\0\0\0\0\0\x01\0\0\0\0", &column(253), END];
const PREPARE: &[u8] = b"\x16SELECT ?";
const EXECUTE: &[u8] = b"\x17\x01\0\0\0\0\x01\0\0\0";

const fn column(ty: u8) -> [u8; 20] {
    [
        0, 0, 0, 0, 1, b'a', 0, 12, 45, 0, 9, 0, 0, 0, ty, 0, 0, 0, 0, 0,
    ]
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, ty, bytes @ ..] = input else {
        return;
    };
    // True lengths are hard to guess, so each line is a packet.
    let lines = Vec::from_iter(bytes.split(|byte| *byte == b'\n'));
    let logged_in = |commands: &[&[u8]]| [framed(1, &[LOGIN]), framed(0, commands)].concat();
    let welcoming = |answers: &[&[u8]]| framed(0, &[&[GREETING, OK], answers].concat());
    let (parameters, null) = (
        [EXECUTE, &[0, 1, *ty, 0], bytes].concat(),
        [EXECUTE, b"\x01\x01\x06\0"].concat(),
    );
    let column = column(*ty);
    let result = [&[&[1][..], &column, END][..], &lines, &[END]].concat();
    // A connection that is reset is no fault.
    let _ = match choice % 8 {
        0 => record(&framed(1, &lines), &welcoming(&[])),
        1 => record(&logged_in(&lines), &welcoming(&[OK; 9])),
        2 => record(
            &logged_in(&[&[b"\x03", bytes].concat()]),
            &welcoming(&[OK; 9]),
        ),
        3 => record(
            &logged_in(&[PREPARE, &parameters]),
            &welcoming(&[&PREPARED[..], &[OK]].concat()),
        ),
        4 => record(
            &logged_in(&[]),
            &framed(0, &[&[GREETING][..usize::from(ty % 2)], &lines].concat()),
        ),
        5 => record(&logged_in(&[b"\x03SELECT 1", PREPARE]), &welcoming(&lines)),
        6 => record(&logged_in(&[b"\x03SELECT 1"]), &welcoming(&result)),
        _ => record(
            &logged_in(&[PREPARE, &null]),
            &welcoming(&[&PREPARED[..], &result].concat()),
        ),
    };
});

fn framed(number: u8, packets: &[&[u8]]) -> Vec<u8> {
    let frame =
        |packet: &&[u8]| [&(packet.len() as u32).to_le_bytes()[..3], &[number], packet].concat();
    packets.iter().flat_map(frame).collect()
}

fn record(from_client: &[u8], from_server: &[u8]) -> io::Result<()> {
    let url = |address: &str| format!("mysql://app:pw@{address}/shop?ssl-mode=disabled");
    let start = |listen: Listen, address: &str| Ok(listen.mysql(&url(address))?.url().to_owned());
    converse(start, Peer(from_client), Peer(from_server))
}
