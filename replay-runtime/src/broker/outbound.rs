//! Following secrets and placeholders into the requests that carry them.

use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::edit_response;
use crate::report::Refusal;
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::values::placeholder;

/// The name under which a replayed response's placeholders are kept. No variable has it.
const REPLAYED: &str = "";

/// Knows the values that may not be sent everywhere.
#[derive(Default)]
pub(super) struct OutboundSecretGuard {
    /// What `secret` gave out, real or not.
    variables: SecretRegistry,
    /// The placeholders that the caller holds, which mean nothing to the service.
    placeholders: SecretRegistry,
}

impl OutboundSecretGuard {
    pub(super) fn add_variable(&mut self, name: &str, value: &str) {
        self.variables.add_variable(name, value);
    }

    pub(super) fn add_unset_variable(&mut self, name: &str, placeholder: &str) {
        self.variables.add_variable(name, placeholder);
        self.placeholders.add_variable(name, placeholder);
    }

    pub(super) fn add_placeholders(&mut self, replayed: &Response) -> Result<(), Error> {
        edit_response(&mut replayed.clone(), &mut |part| {
            for found in placeholder::secrets(part.text) {
                let text = String::from_utf8_lossy(&part.text[found.span]);
                self.placeholders.add_variable(REPLAYED, &text);
            }
            Ok(Vec::new())
        })
    }

    /// Refuses a request that takes a secret to another origin than `secret_origins` allows.
    pub(super) fn misdirected_secret(
        &mut self,
        request: &Request,
        policy: &Policy,
    ) -> Result<Option<Refusal>, Error> {
        if !request.rules().has_destination() {
            return Ok(None);
        }
        for name in self.variables.carried_by(request)? {
            let bindings = policy.settings.secret_origins.iter();
            let own = bindings.filter(|(bound, _)| *bound == name);
            let origins: Vec<&String> = own.map(|(_, origin)| origin).collect();
            if !origins.is_empty() && !policy.is_among(&request.target_parts(), origins) {
                return Ok(Some(Refusal::SecretOrigin(name)));
            }
        }
        Ok(None)
    }

    /// Refuses a request that would take a placeholder to the service.
    pub(super) fn carried_placeholder(
        &mut self,
        request: &Request,
    ) -> Result<Option<Refusal>, Error> {
        let first = self.placeholders.carried_by(request)?.into_iter().next();
        Ok(first.map(|name| match &name[..] {
            REPLAYED => Refusal::ReplayedPlaceholder,
            _ => Refusal::UnsetSecret(name),
        }))
    }
}
