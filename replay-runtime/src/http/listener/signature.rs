//! Telling when a service has refused a call because it was signed for the server's address.

use http::StatusCode;
use http::header::AUTHORIZATION;

use crate::exchange::{Error, ErrorKind};
use crate::http::body::Body;

/// Whether a request's signature covers `host`, as those of AWS, Google Storage and Azure do.
pub(super) fn covers_host<B>(request: &http::Request<B>) -> bool {
    let authorization = request.headers().get(AUTHORIZATION);
    let authorization = authorization.and_then(|value| value.to_str().ok());
    let places = [authorization, request.uri().query()];
    places.into_iter().flatten().any(|text| {
        let text = text.to_ascii_lowercase().replace("%3b", ";");
        let (_, rest) = text.split_once("signedheaders=").unwrap_or_default();
        let names = rest.split([',', '&', ' ']).next().unwrap_or_default();
        names.split(';').any(|name| name == "host")
    })
}

/// The fault for the response to such a request, if it is a refusal that names no other cause.
pub(super) fn refusal(response: &http::Response<Body>) -> Option<Error> {
    let body = response.body().as_whole().cloned().unwrap_or_default();
    let body = String::from_utf8_lossy(&body).to_ascii_lowercase();
    let has_error_code = body.contains("<code>") || body.contains("\"__type\"");
    let has_other_cause = has_error_code && !body.contains("signature");
    let is_refused = matches!(
        response.status(),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
    );
    let report = "the service refused a call whose signature covers `Host`. Through a `Server`, \
                  the client signs the server's address, and the service checks its own. Give \
                  the client the real URL, and `http::Proxy` or `http::client()`.";
    (is_refused && !has_other_cause).then(|| Error::new(ErrorKind::Settings, report))
}
