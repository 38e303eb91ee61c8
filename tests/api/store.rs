use std::fmt::{Debug, Display};
use std::path::PathBuf;

use bytes::Bytes;
use replay_runtime::{
    Cassette, CassetteStore, Change, Entry, Error, FileStore, Finding, MemoryStore, Request,
    Response, Settings, cassette_dir,
};

use crate::{implements, signatures};

type Redacted = Result<(Cassette, Vec<Finding>), Error>;

signatures! {
    Cassette::from_bytes => fn(Vec<u8>) -> Result<Cassette, Error>;
    Cassette::to_bytes => fn(&Cassette) -> Result<Vec<u8>, Error>;
    Cassette::entries => fn(&Cassette) -> &[Entry];
    Cassette::from_exchanges => fn(Vec<(Request, Response)>, &Settings) -> Redacted;
    Cassette::scrub => fn(&Cassette, &Settings) -> Redacted;
    Cassette::check => fn(&Cassette, &Settings) -> Vec<Finding>;
    Cassette::diff => fn(&Cassette, &Cassette, &Settings) -> Vec<Change>;

    Entry::request => fn(&Entry) -> Option<&Request>;
    Entry::response => fn(&Entry) -> &Response;
    [Entry::action, Entry::match_digest] => [fn(&Entry) -> &str; 2];
    [Entry::policy_digest, Entry::provider_version] => [fn(&Entry) -> Option<&str>; 2];
    Entry::is_accepted => fn(&Entry) -> bool;
    Entry::line => fn(&Entry) -> Option<usize>;

    Finding::is_credential_header => fn(&Finding) -> bool;
    Finding::public_selector => fn(&Finding) -> Option<&str>;
    Finding::entry => fn(&Finding) -> usize;
    [Finding::place, Finding::what] => [fn(&Finding) -> &str; 2];
    Change::call => fn(&Change) -> &str;
    Change::is_breaking => fn(&Change) -> bool;

    CassetteStore::load => fn(&FileStore) -> Result<Option<Cassette>, Error>;
    CassetteStore::save => fn(&FileStore, &Cassette) -> Result<(), Error>;
    CassetteStore::location => fn(&FileStore) -> String;
    FileStore::new => fn(PathBuf) -> FileStore;
    MemoryStore::new => fn() -> MemoryStore;
    MemoryStore::from_bytes => fn(Vec<u8>) -> MemoryStore;
    MemoryStore::bytes => fn(&MemoryStore) -> Option<Bytes>;

    Settings::discover => fn(PathBuf) -> Result<Settings, Error>;
    cassette_dir => fn(PathBuf) -> PathBuf;
}

implements! {
    Cassette, Entry, Finding, Change, Settings => [Clone + Debug + Eq + Send + Sync];
    Cassette, Settings, MemoryStore => [Default];
    Finding, Change => [Display];
    FileStore, MemoryStore => [CassetteStore + Clone + Debug];
}
