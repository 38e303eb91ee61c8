//! What a mail server's URL says. Its form is lettre's.

use percent_encoding::percent_decode_str;

use crate::exchange::{Error, ErrorKind};
use crate::net::Endpoint;
use crate::wire::real_server::{RealServer, Tls};
use crate::wire::url::Url;

pub(super) const PLAIN_PORT: u16 = 25;
pub(super) const TLS_PORT: u16 = 465;
pub(super) const SUBMISSION_PORT: u16 = 587;

/// The parameter that says whether to use STARTTLS.
pub(super) const TLS: &str = "tls";

/// Its value for TLS that is verified if the server has any.
pub(super) const OPPORTUNISTIC: &str = "opportunistic";

pub(super) fn locate(url: &Url) -> Result<Option<RealServer>, Error> {
    let mode = url.parameter(&[TLS]);
    let (tls, usual_port) = match mode {
        _ if url.scheme == "smtps" => (Tls::Verified, TLS_PORT),
        None => (Tls::Preferred, PLAIN_PORT),
        Some("off") => (Tls::Off, PLAIN_PORT),
        Some(OPPORTUNISTIC) => (Tls::Preferred, SUBMISSION_PORT),
        Some("required") => (Tls::Verified, SUBMISSION_PORT),
        Some(_) => {
            let report = "in a mail server's URL, `tls` must be required, opportunistic or off";
            return Err(Error::new(ErrorKind::Settings, report));
        }
    };
    let (host, port) = (url.host.clone(), url.port.unwrap_or(usual_port));
    let mut server = RealServer::at(Endpoint::Tcp { host, port });
    server.tls = tls;
    server
        .parameters
        .extend(mode.map(|mode| (TLS.into(), mode.into())));
    server.user = url.value(&[], &url.user);
    let password = url.password.as_deref();
    server.password = password.map(|own| percent_decode_str(own).collect());
    Ok((!url.host.is_empty()).then_some(server))
}
