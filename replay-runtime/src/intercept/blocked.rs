//! What can't be recorded, and the report that says so.

use std::fmt;

use crate::broker::WeakBroker;
use crate::exchange::{Error, ErrorKind, shorten};

use crate::wire::tls::UNKNOWN_CERTIFICATE;

const WRAP: &str = "Wrap the code that uses it in `replay_runtime::call` or a `#[replayable]` \
                    trait, which records its results";

/// Why something was kept from the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The first bytes are of no protocol that can be recorded.
    UnknownProtocol,
    /// The client never sent anything.
    Silence,
    /// The real server has spoken first.
    Greeting,
    /// The client has shown a certificate whose key we do not have.
    UnknownCertificate,
    /// The client refused our certificate.
    Distrust,
    /// The client began TLS, and left before its first call.
    LeftAfterHandshake,
    /// TLS failed for this other reason.
    Handshake(String),
    /// A datagram, or a packet of a protocol other than TCP and UDP.
    #[cfg_attr(not(unix), allow(dead_code))]
    Datagram,

    /// The call could not be looked into, for this reason.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Opaque(String),
}

/// Fails the test, whatever its code does with the error that it gets.
pub(super) fn block(broker: &WeakBroker, destination: &dyn fmt::Display, cause: &Cause) {
    let Some(broker) = broker.upgrade() else {
        return;
    };
    let destination = shorten(&broker.mask(&destination.to_string()), 300).to_string();
    let mut report = format!("blocked: {destination}\n\n  {}\n", cause.explanation());
    for fix in cause.fixes(&destination) {
        report.push_str(&format!("\n  - {fix}"));
    }
    broker.fault(Error::new(ErrorKind::Blocked, report));
}

impl Cause {
    fn explanation(&self) -> String {
        match self {
            Self::UnknownProtocol => "The client speaks a protocol that can't be recorded.".into(),
            Self::Silence => {
                "The client connected and sent nothing, and the cassette knows no such \
                server.\n  It may be waiting, if the server speaks first."
                    .into()
            }
            Self::Greeting => {
                "In this protocol the server speaks first, and it is none that can be recorded."
                    .into()
            }
            Self::UnknownCertificate => UNKNOWN_CERTIFICATE.into(),
            Self::Distrust => "The client does not trust the cassette's certificate authority.\n  \
                               Its roots are built in, or it has lost SSL_CERT_FILE."
                .into(),
            Self::LeftAfterHandshake => "The client began TLS and made no call. It may not trust \
                                         the cassette's certificate authority."
                .into(),
            Self::Handshake(error) => format!("The client's TLS can't be intercepted: {error}."),
            Self::Datagram => "UDP and raw packets can't be recorded.".into(),

            Self::Opaque(reason) => format!("It can't be intercepted: {reason}."),
        }
    }

    fn fixes(&self, destination: &str) -> Vec<String> {
        let pass_through =
            format!("To let it go live in every mode, add `pass_through = [\"{destination}\"]`");
        match self {
            Self::UnknownProtocol => vec![
                "For Postgres or Redis, check that replay-runtime's feature of that name is on".into(),
                WRAP.into(),
                pass_through,
            ],
            Self::UnknownCertificate => vec![pass_through],
            Self::Silence => vec![
                "If it only checks that the server is up, or speaks SMTP or MySQL, record again with RECORD=1".into(),
                WRAP.into(),
                pass_through,
            ],
            Self::Greeting => vec![
                "For SMTP or MySQL, check that replay-runtime's feature of that name is on".into(),
                WRAP.into(),
                pass_through,
            ],
            Self::Handshake(_) => vec![WRAP.into(), pass_through],
            Self::Distrust | Self::LeftAfterHandshake => vec![
                "If its roots are built in, as those of ureq and all else on webpki-roots are, run the \
                 tests with `cargo cassette trust -- cargo test`"
                    .into(),
"Otherwise add the file that SSL_CERT_FILE names to its roots, and pass that variable \
                 on to a child process"
                    .into(),
                pass_through,
            ],
            Self::Datagram => vec!["Turn it off in tests".into(), pass_through],

            Self::Opaque(_) => vec!["Give this test the option `intercept = false`".into()],
        }
    }
}
