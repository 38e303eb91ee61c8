//! A cassette as plain data.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::entry::Entry;
use super::format::side_file::{Message, UnreadBody};
use super::migrate::Format;
use super::store::side_folder::SideFolder;
use crate::exchange::{Error, Response};
use crate::order::placement::{Placement, Usage};
use crate::settings::{Policy, Summary};

use crate::values::learned::{Learned, Span};
use crate::values::placeholder::redacted;
use crate::values::placeholder::{self, Placeholder};

/// The recorded calls of one test.
///
/// ```
/// use replay_runtime::{Cassette, Request, Response, Settings};
///
/// let call = (Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(204));
/// let (cassette, _replaced) = Cassette::from_exchanges([call], &Settings::default())?;
/// let file = cassette.to_bytes()?;
/// assert_eq!(Cassette::from_bytes(file)?.entries().len(), 1);
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cassette {
    pub(crate) entries: Vec<Entry>,
    pub(crate) policy: Summary,
    pub(crate) format: Format,
    pub(crate) surroundings: Surroundings,
    /// It came from a recording, which has scanned it.
    pub(super) is_scanned: bool,
    /// The bodies that are still in their side files, in the order of entries.
    pub(super) unread: Vec<UnreadBody>,
    pub(super) side_folder: Option<SideFolder>,
}

/// What the process of a replay needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Surroundings {
    /// The variables that held secrets, each with what it is set to where it is unset.
    pub(crate) variables: BTreeMap<String, String>,
    /// When the recording ran, if the test passes only then.
    pub(crate) clock: Option<Span>,
    /// The servers that entries can't name in their targets, in the order of their first use.
    pub(crate) servers: Vec<Server>,
}

/// One server of a socket protocol.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Server {
    pub(crate) protocol: String,
    /// The variables that held its URL, or its address. A lone server needs none.
    pub(crate) names: Vec<String>,
    /// Every call came from a client that had logged in.
    pub(crate) has_login: bool,
}

impl Surroundings {
    /// Whether a cassette may set a variable to this value.
    pub(crate) fn allows(name: &str, value: &str) -> bool {
        let is_word = |text: &str| {
            !text.is_empty()
                && text
                    .bytes()
                    .all(|own| own.is_ascii_alphanumeric() || own == b'_')
        };
        let is_url = value
            .split_once("://")
            .is_some_and(|(scheme, _)| is_word(scheme));
        let is_loader = name.starts_with("LD_") || name.starts_with("DYLD_");
        is_word(name)
            && !is_loader
            && value.bytes().all(|byte| byte.is_ascii_graphic())
            && (is_url || redacted::is_plain(value.as_bytes()))
    }
}

impl Cassette {
    /// The calls, in the order they began.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let actions = Vec::from_iter(cassette.entries().iter().map(Entry::action));
    /// assert_eq!(actions, ["GET"]);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// An entry's whole response, even if its side file has not been read.
    pub(crate) fn response(&self, entry: usize) -> Result<Response, Error> {
        let mut response = self.entries[entry].response.clone();
        if let Some(folder) = &self.side_folder
            && let Ok(at) = self.unread.binary_search_by_key(&entry, |body| body.entry)
        {
            response.chunks = folder.read(&self.unread[at].file)?;
        }
        Ok(response)
    }

    /// This cassette as `new` is compared with it, or an empty one if a side file is unusable.
    ///
    /// Two versions of a large body are not in memory together unless they must be. One that `new`
    /// has too is shared with it, and one that could not be kept stays unread.
    pub(crate) fn beside(&self, new: &Self, policy: &Policy) -> Cow<'_, Self> {
        let Some(folder) = self
            .side_folder
            .as_ref()
            .filter(|_| !self.unread.is_empty())
        else {
            return Cow::Borrowed(self);
        };
        let mut old = self.clone();
        for body in &self.unread {
            let entry = &mut old.entries[body.entry];
            let may_be_kept =
                entry.placement != Placement::default() || !policy.settings.volatile.is_empty();
            let mut candidates = new.entries.iter().map(|new| &new.response.chunks);
            if let Some(same) = candidates.find(|chunks| folder.has(&body.file, chunks)) {
                entry.response.chunks = same.clone();
            } else if may_be_kept {
                let Ok(chunks) = folder.read(&body.file) else {
                    return Cow::Owned(Self::default());
                };
                entry.response.chunks = chunks;
            }
        }
        Cow::Owned(old)
    }

    /// Reads the side files of all requests, or of all responses.
    pub(super) fn read_side_files(&mut self, message: Message) -> Result<(), Error> {
        let Some(folder) = &self.side_folder else {
            return Ok(());
        };
        for body in self.unread.extract_if(.., |body| body.message == message) {
            self.entries[body.entry].set_body(message, folder.read(&body.file)?);
        }
        Ok(())
    }

    /// Keeps one of each repeatable entry, and puts them last in the order of their first use.
    pub(crate) fn gather_repeatables(&mut self) {
        let is_repeatable = |entry: &mut Entry| entry.placement.usage == Usage::Repeatable;
        let mut repeatables: Vec<_> = self.entries.extract_if(.., is_repeatable).collect();
        let mut seen = std::collections::BTreeSet::new();
        repeatables.retain(|entry| seen.insert(entry.match_digest.clone()));
        self.entries.append(&mut repeatables);
    }

    /// Sorts the gathered entries, because chance decides which connection asks first. Those that
    /// differ only in their holes stay in the order of these, in which replay fills them.
    pub(crate) fn sort_repeatables(&mut self) {
        let start = self.first_gathered();
        self.entries[start..].sort_by_cached_key(rank_among_repeatables);
    }

    /// Where a repeatable entry belongs among the sorted ones.
    pub(super) fn place_for_repeatable(&self, entry: &Entry) -> usize {
        let (start, rank) = (self.first_gathered(), rank_among_repeatables(entry));
        start + self.entries[start..].partition_point(|own| rank_among_repeatables(own) < rank)
    }

    fn first_gathered(&self) -> usize {
        let is_other = |entry: &Entry| entry.placement.usage != Usage::Repeatable;
        self.entries
            .iter()
            .rposition(is_other)
            .map_or(0, |last| last + 1)
    }

    /// Stays in the format of `old`, unless an entry needs the newest.
    pub(super) fn keep_format_of(&mut self, old: &Self) {
        let provenances = self.entries.iter().map(|entry| entry.provenance);
        let is_learned = |entry: &Entry| entry.learned != Learned::default() || entry.is_accepted;
        if self.surroundings == Surroundings::default() && !self.entries.iter().any(is_learned) {
            self.format = old.format.or_newest(provenances);
        }
    }

    pub(crate) fn is_scanned(&self) -> bool {
        self.is_scanned
    }

    pub(crate) fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.entries.iter().map(|entry| &entry.placement)
    }
}

impl PartialEq for Cassette {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
            && self.policy == other.policy
            && self.format == other.format
            && self.surroundings == other.surroundings
    }
}

impl Eq for Cassette {}

fn rank_among_repeatables(entry: &Entry) -> (Vec<u8>, Vec<Placeholder>, String) {
    let mut title = entry.title().into_bytes();
    let holes = Vec::from_iter(entry.learned.shapes.keys().copied());
    if !holes.is_empty() {
        title = placeholder::without_numbers(&title, |_| true).into_owned();
    }
    (title, holes, entry.match_digest.clone())
}
