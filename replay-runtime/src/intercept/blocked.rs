//! What can't be recorded, and the report that says so.

use std::fmt;

use crate::broker::WeakBroker;
use crate::exchange::{Error, ErrorKind, shorten};

const WRAP: &str = "Wrap the code that uses it in `replay_runtime::call` or a `#[replayable]` \
                    trait, which records its results";

/// Why something was kept from the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The first bytes are of no protocol that can be recorded.
    UnknownProtocol,
    /// The client never sent anything.
    Silence,
    /// The client refused our certificate.
    Distrust,
    /// The client began TLS, and left before its first call.
    LeftAfterHandshake,
    /// TLS failed for this other reason.
    Handshake(String),
    /// A datagram, or a packet of a protocol other than TCP and UDP.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Datagram,
    /// A DNS query for records of the type with this number.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    RecordType(u16),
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
            Self::Silence => "The client connected and sent nothing.\n  A protocol in which the \
                              server speaks first, such as SMTP or MySQL, can't be recorded."
                .into(),
            Self::Distrust => "The client does not trust the cassette's certificate authority.\n  \
                               Its roots are built in, or it has lost SSL_CERT_FILE."
                .into(),
            Self::LeftAfterHandshake => "The client began TLS and made no call. It may not trust \
                                         the cassette's certificate authority."
                .into(),
            Self::Handshake(error) => format!("The client's TLS can't be intercepted: {error}."),
            Self::Datagram => "UDP and raw packets can't be recorded.".into(),
            Self::RecordType(number) => {
                format!("Only addresses can be looked up, not DNS records of type {number}.")
            }
            Self::Opaque(reason) => format!("It can't be intercepted: {reason}."),
        }
    }

    fn fixes(&self, destination: &str) -> Vec<String> {
        let pass_through =
            format!("To let it go live in every mode, add `pass_through = [\"{destination}\"]`");
        match self {
            Self::UnknownProtocol => vec![
                "For Postgres or Redis, turn on replay-runtime's feature of that name".into(),
                WRAP.into(),
                pass_through,
            ],
            Self::Silence | Self::Handshake(_) => vec![WRAP.into(), pass_through],
            Self::Distrust | Self::LeftAfterHandshake => vec![
                "Let it use the system's roots. For reqwest 0.12, add a dev-dependency on reqwest \
                 with the feature `rustls-tls-native-roots`"
                    .into(),
                "Or add the file that SSL_CERT_FILE names to its roots, and pass that variable on \
                 to a child process"
                    .into(),
                pass_through,
            ],
            Self::Datagram => vec!["Turn it off in tests".into(), pass_through],
            Self::RecordType(_) => vec!["Give the client a host name and a port".into()],
            Self::Opaque(_) => vec!["Give this test the option `intercept = false`".into()],
        }
    }
}
