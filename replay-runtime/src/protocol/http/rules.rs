//! The questions to which only HTTP has an answer of its own: those about headers, dates and the
//! framing of a body. Every other protocol gets the plain answer. Header names are in lower case.

use std::borrow::Cow;
use std::ops::Range;

use super::{dates, headers, meaningful, reply, reshaper};
use crate::exchange::{Error, Headers, Request, Response};
use crate::protocol::names;
use crate::protocol::rules::Protocol;
use crate::syntax::date::Seconds;

impl dyn Protocol + '_ {
    /// Whether a request header is part of the key.
    pub(crate) fn matches_header(&self, name: &str) -> bool {
        if self.is_http() {
            headers::chooses_operation(name)
        } else {
            !names::is_volatile_header(name)
        }
    }

    /// Whether a request header is known to choose the answer or the effect, and so is bound.
    /// Sealed digests depend on this.
    pub(crate) fn chooses_answer(&self, name: &str) -> bool {
        self.is_http() && (meaningful::chooses_answer(name) || headers::chooses_operation(name))
    }

    /// The request headers by which a response says that it was chosen, in order.
    pub(crate) fn varies_on(&self, response: &Response) -> Vec<String> {
        if !self.is_http() {
            return Vec::new();
        }
        meaningful::varies_on(&response.headers)
    }

    /// Whether a request header describes only the client or the connection, and is not stored.
    pub(crate) fn omits_header(&self, name: &str, value: &[u8]) -> bool {
        self.is_http() && headers::describes_client(name, value)
    }

    /// The fixed value that is stored for a response header which differs on every call.
    pub(crate) fn pinned_value(&self, name: &str) -> Option<&'static str> {
        let is_of_network = || self.is_http() && headers::describes_network(name);
        names::pinned_value(name).or_else(|| is_of_network().then_some("0"))
    }

    /// A response header's value, without what moves with the clock.
    pub(crate) fn steady_value<'v>(&self, name: &str, value: &'v [u8]) -> Cow<'v, [u8]> {
        if self.wait_until(name, value).is_some() {
            return Cow::Borrowed(b"a date");
        }
        if !self.sets_cookie(name) {
            return Cow::Borrowed(value);
        }
        let attributes = value.split(|byte| *byte == b';');
        let steady: Vec<&[u8]> = attributes.filter(|text| !is_expiry(text)).collect();
        Cow::Owned(steady.join(&b';'))
    }

    /// Where a response header gives the time at which a credential expires.
    pub(crate) fn expiry_in_header(&self, name: &str, value: &[u8]) -> Option<Range<usize>> {
        self.sets_cookie(name)
            .then(|| dates::cookie_expiry(value))?
    }

    /// The time until which a response header tells the caller to wait.
    pub(crate) fn wait_until(&self, name: &str, value: &[u8]) -> Option<Seconds> {
        self.is_http().then(|| dates::wait_until(name, value))?
    }

    /// Whether the sender of a request corrects its clock by the response's `date`. AWS's SDKs do.
    /// Given an old date, they would retry refusals and misdate signatures.
    pub(crate) fn sets_clock_by_date(&self, request: &Request) -> bool {
        self.is_http() && !request.headers.text("x-amz-date").is_empty()
    }

    /// Whether a header changes whenever the body does.
    pub(crate) fn follows_body(&self, name: &str) -> bool {
        (self.is_http() && matches!(name, "content-length" | "etag")) || names::is_checksum(name)
    }

    /// Whether a client may rightly stop sending the credential header `name`, after `response`. It
    /// does so with a cookie whose date has passed.
    pub(crate) fn lets_credential_lapse(&self, name: &str, response: &Response) -> bool {
        let headers = response.headers.iter();
        let cookies = headers.filter(|(own, _)| self.sets_cookie(own));
        let mut attributes = cookies.flat_map(|(_, value)| value.split(|byte| *byte == b';'));
        name == "cookie" && attributes.any(is_expiry)
    }

    fn sets_cookie(&self, name: &str) -> bool {
        name == "set-cookie" && self.is_http()
    }

    /// Whether each chunk of a response is a message, and not just as much as the network gave.
    pub(crate) fn chunks_are_messages(&self, headers: &Headers) -> bool {
        !self.is_http() || reply::framing(headers).is_some()
    }

    /// Whether a response has so many chunks that it is stored as one.
    pub(crate) fn is_bulk(&self, response: &Response) -> bool {
        self.is_http() && reshaper::is_bulk(response)
    }

    /// Makes one chunk of a body that the network has split.
    pub(crate) fn join_chunks(&self, response: &mut Response) {
        if self.is_http() {
            reply::join(response);
        } else {
            response.chunks = vec![response.body()];
        }
    }

    /// Gives a whole response the form in which the adapters record it.
    pub(crate) fn settle(&self, request: &Request, response: &mut Response) -> Result<(), Error> {
        if self.is_http() {
            reply::settle(request, response)?;
        }
        Ok(())
    }

    /// Makes what a response says about its body's length true again, after an edit.
    pub(crate) fn repair_length(&self, request: &Request, response: &mut Response) {
        if self.is_http() {
            reply::repair_length(request, response);
        }
    }
}

fn is_expiry(attribute: &[u8]) -> bool {
    let attribute = attribute.trim_ascii().to_ascii_lowercase();
    attribute.starts_with(b"expires=")
}
