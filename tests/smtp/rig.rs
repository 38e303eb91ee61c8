//! Mails, and runs of a broker with a stand-in.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use lettre::address::Envelope;
use lettre::message::MessageBuilder;
use lettre::transport::smtp::Error as SmtpError;
use lettre::{Message, SmtpTransport, Transport};
use replay_runtime::smtp::Listen;
use replay_runtime::{Error, Mode};

use crate::support::tape::Tape;

pub fn mail_to(recipient: &str) -> MessageBuilder {
    let sender = "Tea Shop <shop@example.com>".parse().unwrap();
    let builder = Message::builder().from(sender).message_id(None);
    builder.to(recipient.parse().unwrap()).subject("Welcome")
}

pub fn welcome(recipient: &str) -> Message {
    mail_to(recipient).body("Hello!".to_owned()).unwrap()
}

pub fn transport(url: &str) -> SmtpTransport {
    SmtpTransport::from_url(url).unwrap().build()
}

pub fn send_raw(url: &str, message: impl AsRef<[u8]>) -> Result<(), SmtpError> {
    let [sender, recipient] =
        ["shop@example.com", "ada@example.com"].map(|own| own.parse().unwrap());
    let envelope = Envelope::new(Some(sender), vec![recipient]).unwrap();
    transport(url)
        .send_raw(&envelope, message.as_ref())
        .map(drop)
}

/// The code of the reply that has refused a mail.
pub fn code<T: std::fmt::Debug>(result: Result<T, SmtpError>) -> u16 {
    result.unwrap_err().status().expect("a reply").into()
}

/// Gives `test` the URL of a stand-in for `upstream`, and then the broker's verdict.
pub fn run(tape: &Tape, mode: Mode, upstream: &str, test: impl FnOnce(&str)) -> Result<(), Error> {
    let broker = tape.broker(mode);
    test(
        Listen::new()
            .with_broker(broker.clone())
            .smtp(upstream)?
            .url(),
    );
    broker.finish().map(drop)
}

/// Sends all of `script`, and gives all that the server says.
pub fn say(url: &str, script: impl AsRef<[u8]>) -> String {
    let mut stream = TcpStream::connect(url.strip_prefix("smtp://").unwrap()).unwrap();
    // The server may have left by then.
    let _ = stream.write_all(script.as_ref());
    let mut replies = Vec::new();
    let _ = stream.read_to_end(&mut replies);
    let _ = stream.shutdown(Shutdown::Both);
    String::from_utf8_lossy(&replies).into()
}
