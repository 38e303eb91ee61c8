//! The one decision: whether a value is a secret.

use super::looks::Looks::{self, Label, Mixed, Opaque, Random, Text, Token, Word};
use super::names::Naming;

/// Where a name and its value appear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// A field of a request. People choose passwords of any looks.
    Sent,
    /// A field of a response. Services issue machine-made secrets, and say much about them.
    Received,
    /// A sentence, source code, or a list of errors, which mention names more than they use them.
    Prose,
}

/// The least that a value must look like to be a secret.
#[rustfmt::skip]
pub(super) fn threshold(naming: Naming, context: Context) -> Option<Looks> {
    let [sent, received, prose] = match naming {
        //                    Sent          Received      Prose
        Naming::Password  => [Some(Label),  Some(Word),   Some(Mixed)],  // password, passphrase
        Naming::Secret    => [Some(Label),  Some(Text),   Some(Mixed)],  // api_key, access_token
        Naming::Ambiguous => [Some(Mixed),  Some(Mixed),  Some(Random)], // token, secret
        Naming::Hint      => [Some(Random), Some(Random), Some(Opaque)], // api_key_prod
        Naming::Generic   => [Some(Opaque), Some(Opaque), None],         // acme_key, ?key=
        Naming::Common    => [Some(Token),  Some(Token),  None],         // key, session_id
        Naming::Pin       => [Some(Label),  Some(Label),  Some(Label)],  // pin, if it is digits
        Naming::Harmless  => [None,         None,         None],         // page_token, token_type
    };
    match context {
        Context::Sent => sent,
        Context::Received => received,
        Context::Prose => prose,
    }
}
