//! For `cargo cassette`. It is not part of the API, and changes with the command line.

use std::path::PathBuf;

use crate::broker::Broker;
pub use crate::broker::InjectionPlan;
pub use crate::broker::event::{Answer, Event, LoggedCall, Panic, Silence, SourceLine, Start};
pub use crate::broker::review::proposal::{Proposal, ProposalKind, Proposals};
pub use crate::cassette::compare::edits::{CallEdits, FieldEdit, Pairing, edits};
pub use crate::cassette::compare::stream::{StreamField, stream_fields};
use crate::cassette::{Cassette, FileStore};
pub use crate::cassette::{
    is_set_up_file, leftovers, prune_set_up_file, remove_leftover, remove_side_files,
};
use crate::exchange::Error;
pub use crate::exchange::{FileFlaw, file_flaw};
pub use crate::harness::rerun::program::{Variables, missing_variables, rehearse_program};
pub use crate::harness::review::{REVIEW_VARIABLE, pending_recordings, project_of, reviewed};
pub use crate::harness::{
    LOG_VARIABLE, Marker, OWN_SERVERS_VARIABLE, PATIENCE_VARIABLE, PLAN_VARIABLE, cassette_file,
};
#[cfg(feature = "websocket")]
pub use crate::http::websocket::captured::{CapturedMessage, socket_turns};
#[cfg(feature = "intercept")]
pub use crate::intercept::{intercepts, run_program};
#[cfg(feature = "intercept")]
pub use crate::net::authority::KEY_VARIABLE;
pub use crate::protocol::names::is_checksum;
pub use crate::settings::FindingKind;
pub use crate::syntax::MAX_BODY;
pub use crate::syntax::coding::{Coding, DecodeError, MAX_CODINGS};
pub use crate::syntax::json::writer::JsonWriter;
pub use crate::syntax::json::{Cursor, JsonType, RawString, SyntaxError, indented};

/// The store's cassette, with a description in the place of each side file.
pub fn load_without_side_files(store: &FileStore) -> Result<Option<Cassette>, Error> {
    store.load_without_side_files()
}

/// The side files that the store's cassette does not name.
pub fn unused_side_files(store: &FileStore) -> Vec<PathBuf> {
    store.unused_side_files()
}

/// Starts a server that speaks the protocol of `upstream`'s scheme, and gives its URL.
#[cfg(all(feature = "_wire", feature = "server"))]
pub fn serve(listen: crate::net::Listen, upstream: &str) -> Result<String, Error> {
    let scheme = upstream.split(':').next().unwrap_or_default();
    let mut protocols = crate::wire::PROTOCOLS.iter();
    match protocols.find(|protocol| protocol.schemes.contains(&scheme)) {
        Some(protocol) => protocol.listen(listen, upstream),
        None => Ok(listen.server(upstream)?.url().to_owned()),
    }
}

/// The index of each entry that no client could be served from, and why.
#[cfg(feature = "_wire")]
pub fn flaws(cassette: &Cassette) -> Vec<(usize, String)> {
    let finders = crate::wire::PROTOCOLS
        .iter()
        .filter_map(|protocol| protocol.flaws);
    finders.flat_map(|find| find(cassette)).collect()
}

/// What stands for the server of a socket protocol's entries, which don't say where it was.
#[cfg(feature = "_wire")]
pub fn socket_origin(protocol: &str) -> Option<String> {
    crate::wire::named(protocol).map(|protocol| format!("{}://", protocol.schemes[0]))
}

/// `settings`, with `intercept` on unless they turn it off.
#[cfg(feature = "intercept")]
pub fn intercepting_by_default(mut settings: crate::Settings) -> crate::Settings {
    settings.intercept.get_or_insert(true);
    settings
}

/// A new key for the file that [`KEY_VARIABLE`] names.
#[cfg(feature = "intercept")]
pub fn new_authority_key() -> Result<String, Error> {
    crate::net::Authority::new_key_pem()
}

/// An authority's root, in the parts that webpki-roots and webpki-root-certs list.
#[cfg(feature = "intercept")]
#[derive(Debug)]
pub struct AuthorityRoot {
    /// The content of its name.
    pub subject: Vec<u8>,
    /// The content of its SubjectPublicKeyInfo.
    pub public_key: Vec<u8>,
    /// Its whole certificate.
    pub certificate: Vec<u8>,
}

/// The root of the authority whose key is in `key_file`.
#[cfg(feature = "intercept")]
pub fn authority_root(key_file: &std::path::Path) -> Result<AuthorityRoot, Error> {
    let (anchor, certificate) = crate::net::Authority::anchor_of(key_file)?;
    Ok(AuthorityRoot {
        subject: anchor.subject.to_vec(),
        public_key: anchor.subject_public_key_info.to_vec(),
        certificate,
    })
}

/// A call, and the number of its conversation if it is a turn of one.
pub type Turn = (crate::Request, crate::Response, Option<usize>);

/// Like [`Cassette::from_exchanges`], for calls that may be turns.
pub fn from_turns(
    turns: Vec<Turn>,
    settings: &crate::Settings,
) -> Result<(Cassette, Vec<crate::Finding>), Error> {
    Cassette::from_turns(turns, settings)
}

/// What to tell the user of a recording that has failed.
pub fn pending_news(broker: &Broker) -> Vec<String> {
    broker.pending_news()
}

/// Ends a run whose program has failed. It gives the run's faults, and leaves the cassette alone.
pub fn finish_without_saving(broker: &Broker) -> Result<(), Error> {
    if broker.mode().records() || broker.is_under_review() {
        broker.abandon()
    } else {
        broker.finish().map(drop)
    }
}
