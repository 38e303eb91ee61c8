//! What counts in a message, and what is stored of it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{ErrorKind, Mode, Request, ResponseChunk};
use rstest::rstest;

use crate::fake::Fake;
use crate::rig::{code, run, send_raw};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

const MAIL: &str = "Subject: =?utf-8?q?Gr=C3=BC=C3=9F_dich?= Ada\r\n\
    Date: Mon, 2 Mar 2026 10:00:00 +0000\r\n\
    Message-ID: <1@shop>\r\n\
    DKIM-Signature: v=1; b=first\r\n\
    Content-Type: multipart/mixed; boundary=\"one\"\r\n\r\n\
    --one\r\n\
    Content-Type: text/plain; charset=utf-8\r\n\
    Content-Transfer-Encoding: quoted-printable\r\n\r\n\
    2 t=\r\neas =3D 9 =E2=82=AC\r\n.\r\n..\r\n\
    --one\r\n\
    Content-Type: image/png\r\n\
    Content-Transfer-Encoding: base64\r\n\r\n\
    iVBORwAB\r\n\
    --one--";

fn record(message: &str) -> (Tape, Fake) {
    let (tape, fake) = (Tape::new(), Fake::start());
    run(&tape, Mode::Record, &fake.url(), |url| {
        send_raw(url, message).unwrap()
    })
    .unwrap();
    (tape, fake)
}

#[test]
fn the_server_gets_the_bytes_and_the_cassette_the_text() {
    let (tape, fake) = record(MAIL);
    assert_eq!(
        fake.mails(),
        [MAIL.replace("\r\n.", "\r\n..") + "\r\n.\r\n"]
    );
    assert_mentions(
        tape.text(),
        &[
            "Grüß dich Ada",
            r#"["2 teas = 9 €", ".", ".."]"#,
            "iVBORwAB",
        ],
    );
}

#[rstest]
#[case("2 Mar", "3 Mar")]
#[case("<1@", "<2@")]
#[case("b=first", "b=second")]
#[case("one", "two")]
#[case("2 t=\r\neas", "2 te=\r\nas")]
#[case("?= Ada", "?=\r\n Ada")]
#[case("q?Gr=C3=BC=C3=9F_dich", "B?R3LD?=\r\n =?UTF-8?b?vMOfIGRpY2g=")]
#[case("utf-8?q?Gr=C3=BC=C3=9F", "iso-8859-1?Q?Gr=FC=DF")]
#[case(
    "quoted-printable\r\n\r\n2 t=\r\neas =3D 9 =E2=82=AC",
    "8bit\r\n\r\n2 teas = 9 €"
)]
#[case("iVBO", "iVBO\r\n")]
fn how_a_message_is_written_does_not_count(#[case] from: &str, #[case] to: &str) {
    let (tape, _) = record(MAIL);
    assert_mentions(MAIL, &[from]);
    run(&tape, Mode::Replay, "", |url| {
        send_raw(url, MAIL.replace(from, to)).unwrap()
    })
    .unwrap();
}

#[rstest]
#[case("Ada", "Eve", "subject")]
#[case("=3D 9", "=3D 8", "2 teas = 8")]
#[case("iVBORwAB", "iVBORwAC", "parts[1]")]
#[case("image/png", "image/gif", "image/gif")]
#[case("Date:", "Reply-To: eve@example.com\r\nDate:", "reply-to")]
#[case("DKIM-Signature: v=1; b=first\r\n", "", "dkim-signature")]
fn what_it_says_does(#[case] from: &str, #[case] to: &str, #[case] shown: &str) {
    let (tape, _) = record(MAIL);
    let send = |url: &str| assert_eq!(code(send_raw(url, MAIL.replace(from, to))), 554);
    let error = run(&tape, Mode::Replay, "", send).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Miss);
    assert_mentions(error, &["smtp SEND ada@example.com", shown]);
}

#[rstest]
fn a_secret_is_replaced_in_any_encoding(
    #[values("base64", "quoted-printable")] encoding: &str,
    #[values(
        ("text/plain", "Reset it at https://shop.test/reset?user=7&token=% today."),
        ("text/html", "<p>Go <a\nhref=\"https://shop.test/reset?user=7&amp;token=%\">here</a>"),
        ("text/plain", "Your API key is %"),
        ("application/json", "{\n\"client_secret\":\n\"%\"}"),
    )]
    (kind, text): (&str, &str),
) {
    let message = |secret: &str| {
        let text = text.replace('%', secret);
        let content = match encoding {
            "base64" => STANDARD.encode(text),
            _ => text
                .replace('=', "=3D")
                .replace(&secret[..9], &format!("{}=\r\n", &secret[..9])),
        };
        format!("Content-Type: {kind}\r\nContent-Transfer-Encoding: {encoding}\r\n\r\n{content}")
    };
    let (tape, _) = record(&message(&opaque(1)));
    assert_hidden(tape.contents(), &opaque(1), text);
    run(&tape, Mode::Replay, "", |url| {
        send_raw(url, message(&opaque(2))).unwrap()
    })
    .unwrap();
}

#[test]
fn verify_puts_todays_ids_in_the_mail() {
    let (tape, fake) = (Tape::new(), Fake::start());
    let ids = ["ord_4f9a0c77e1b2", "ord_81d2be03a6c5"];
    for (mode, id) in [Mode::Record, Mode::Verify].into_iter().zip(ids) {
        let answer = move |_: &Request| Ok([ResponseChunk::data(format!(r#"{{"id": "{id}"}}"#))]);
        let broker = tape.builder(mode).responder(answer).build().unwrap();
        let listen = replay_runtime::smtp::Listen::new().with_broker(broker.clone());
        let order = broker
            .client()
            .send(Request::new("shop", "create", "order"))
            .unwrap();
        let order: serde_json::Value = serde_json::from_slice(&order.body()).unwrap();
        let id = order["id"].as_str().unwrap();
        let message = MAIL
            .replace("Ada", id)
            .replace("eas =3D", &format!("eas {id}"));
        send_raw(listen.smtp(&fake.url()).unwrap().url(), message).unwrap();
        broker.finish().unwrap();
    }
    let text = STANDARD.encode(format!("2 teas {} 9 €\r\n.\r\n..\r\n", ids[1]));
    assert_mentions(
        &fake.mails()[1],
        &[
            &format!("?= dich {}\r\n", ids[1]),
            &text,
            "<1@shop>",
            "iVBORwAB\r\n--one--",
        ],
    );
}

#[test]
fn a_message_that_nests_too_deep_is_refused() {
    let (tape, fake) = (Tape::new(), Fake::start());
    let message = "Content-Type: message/rfc822\r\n\r\n".repeat(1000);
    let send = |url: &str| assert_eq!(code(send_raw(url, message)), 554);
    assert_eq!(
        run(&tape, Mode::Record, &fake.url(), send)
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
    assert_eq!(fake.mails().len(), 0);
}

#[test]
fn any_damaged_message_records_and_replays() {
    let mut random = fastrand::Rng::with_seed(24);
    let damaged = Vec::from_iter((0..60).map(|_| {
        let mut message = MAIL.as_bytes().to_vec();
        for _ in 0..6 {
            let at = random.usize(..message.len());
            message[at] = random.choice(*b"=?-;:\" \n\0\xff").unwrap();
        }
        message
    }));
    let (tape, fake) = (Tape::new(), Fake::start());
    let send = |url: &str| damaged.iter().for_each(|own| send_raw(url, own).unwrap());
    run(&tape, Mode::Record, &fake.url(), send).unwrap();
    run(&tape, Mode::Replay, "", send).unwrap();
}
