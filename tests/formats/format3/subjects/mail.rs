//! Mails as trees of fields, logins, TLS and refusals.

use lettre::message::{Attachment, MessageBuilder, MultiPart};
use lettre::transport::smtp::SmtpTransportBuilder;
use lettre::transport::smtp::authentication::Credentials;
use lettre::{Message, SmtpTransport, Transport};
use replay_runtime::cassette;

use super::{token, variable, vary};

fn mailer() -> SmtpTransportBuilder {
    let url = variable("SMTP_URL");
    SmtpTransport::from_url(vary("login", &url, "smtp://localhost")).unwrap()
}

fn mail_to(recipient: &str) -> MessageBuilder {
    let sender = "Tea Shop <shop@example.com>".parse().unwrap();
    let builder = Message::builder().from(sender).message_id(None);
    builder
        .to(recipient.parse().unwrap())
        .subject("Bestätigung")
}

#[cassette("mail/multipart")]
#[test]
#[ignore]
fn multipart() {
    let link = |token| format!("https://shop.example.com/confirm?token={token}");
    let first = token();
    let plain = format!("Grüß dich,\n\nconfirm at {}\n.\n", link(&first));
    let second = vary("token", first.clone(), token());
    let page = format!("<a href=\"{}\">confirm</a>", link(&second));
    let logo = vary("attachment", b"\x89PNG\0\x01", b"\x89PNG\0\x02").to_vec();
    let parts = MultiPart::mixed()
        .multipart(MultiPart::alternative_plain_html(plain, page))
        .singlepart(Attachment::new("logo.png".into()).body(logo, "image/png".parse().unwrap()));
    let mail = mail_to("ada@example.com").multipart(parts).unwrap();
    let reply = mailer().build().send(&mail).unwrap();
    assert!(reply.first_line().unwrap().contains("queued as"));
}

#[cassette("mail/refusals")]
#[test]
#[ignore]
fn refusals() {
    let code = |mailer: SmtpTransportBuilder, recipient| {
        let mail = mail_to(recipient).body("Hello!".to_owned()).unwrap();
        let error = mailer.build().send(&mail).unwrap_err();
        u16::from(error.status().unwrap())
    };
    let stranger = Credentials::new("app".into(), "not-the-password-7".into());
    assert_eq!(code(mailer().credentials(stranger), "ada@example.com"), 535);
    let recipient = vary("recipient", "nobody@unknown.test", "ada@example.com");
    assert_eq!(code(mailer(), recipient), 550);
}
