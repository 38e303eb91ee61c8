//! Following secrets and placeholders into the requests that carry them.

use super::guards::{Verdict, refuse};
use crate::exchange::{Error, ErrorKind, Request, Response};
use crate::protocol::parts::edit_response;
use crate::secrets::{SecretRegistry, placeholder};

/// Values that may not go everywhere.
#[derive(Default)]
pub(super) struct OutboundSecretGuard {
    /// What `secret` gave out, real or not.
    pub(super) variables: SecretRegistry,
    /// The placeholders that the caller holds, which mean nothing to the service.
    placeholders: SecretRegistry,
}

impl OutboundSecretGuard {
    pub(super) fn add_variable(&mut self, name: &str, given: &str, is_placeholder: bool) {
        self.variables.add_variable(name, given);
        if is_placeholder {
            self.placeholders.add_variable(name, given);
        }
    }

    pub(super) fn add_placeholders(&mut self, replayed: &Response) -> Result<(), Error> {
        edit_response(&mut replayed.clone(), &mut |part| {
            for span in placeholder::plain_in(part.text).into_iter().chain(
                placeholder::stand_ins(part.text)
                    .into_iter()
                    .map(|token| token.span),
            ) {
                self.placeholders
                    .add_variable("", &String::from_utf8_lossy(&part.text[span]));
            }
            Ok(Vec::new())
        })
    }

    pub(super) fn check_placeholders(
        &mut self,
        request: &Request,
        record: &str,
    ) -> Result<Verdict, Error> {
        Ok(
            match self
                .placeholders
                .carried_by(request)?
                .first()
                .map(String::as_str)
            {
                None => Ok(()),
                Some("") => refuse(
                    ErrorKind::Placeholder,
                    "it is not recorded, and would take a placeholder from a replayed response to the service",
                    format!("Record the whole test, so that it gets a real value:\n    {record}"),
                ),
                Some(name) => refuse(
                    ErrorKind::Placeholder,
                    format!("it is not recorded, and needs the secret {name}, which is not set"),
                    format!("Set the environment variable {name}."),
                ),
            },
        )
    }
}
