//! What can be done with a cassette outside a test: reading, writing, importing and comparing.

use super::compare::changes::{self, Change};
use super::format;
use super::format::{LargeBodies, Written};
use super::migrate::Provenance;
use super::model::Cassette;
use super::record::exchange::Exchange;
use super::record::recording::Recording;
use super::record::scan;
use bytes::Bytes;

use crate::exchange::{Error, Request, Response};
use crate::matching;
use crate::secrets::{Finding, SecretRegistry};
use crate::settings::{Policy, Settings};
use crate::syntax::{MAX_BODY, too_large};

impl Cassette {
    /// Reads a cassette's file. CRLF, a BOM, spacing and the order of keys make no difference.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let cassette = Cassette::from_bytes(r#"{"format": 3, "entries": []}"#)?;
    /// assert!(cassette.entries().is_empty());
    /// assert_eq!(Cassette::from_bytes("{").unwrap_err().kind(), ErrorKind::Corrupt);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        format::read(bytes.as_ref(), "the cassette")
    }

    /// The cassette's file, unless it would hold something shaped like a secret or be past the
    /// size limit.
    ///
    /// It holds every body, however large. Only a [`FileStore`](crate::FileStore) has side files.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// assert_eq!(Cassette::from_bytes(cassette.to_bytes()?)?, cassette);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.write(LargeBodies::Inline)?.file)
    }

    pub(super) fn write(&self, large_bodies: LargeBodies) -> Result<Written, Error> {
        if !self.is_scanned {
            let policy = self.policy_with(&Settings::default())?;
            scan::approve(&self.entries, &mut SecretRegistry::default(), &policy)?;
        }
        format::write(self, large_bodies)
    }

    /// Makes the cassette that recording these calls would, and says what was replaced.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("http", "GET", "https://shop.test/tea?api_key=f3a91c07");
    /// let call = (request, Response::new().with_status(204));
    /// let (cassette, _replaced) = Cassette::from_exchanges([call], &Settings::default())?;
    /// assert!(cassette.entries()[0].request().unwrap().target().ends_with("api_key=REDACTED"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn from_exchanges(
        exchanges: impl IntoIterator<Item = (Request, Response)>,
        settings: &Settings,
    ) -> Result<(Self, Vec<Finding>), Error> {
        let turns = exchanges
            .into_iter()
            .map(|(request, response)| (request, response, None));
        Self::from_turns(turns, settings)
    }

    /// Like [`Self::from_exchanges`]. A call that is a turn comes with the number of its conversation.
    pub(crate) fn from_turns(
        turns: impl IntoIterator<Item = (Request, Response, Option<usize>)>,
        settings: &Settings,
    ) -> Result<(Self, Vec<Finding>), Error> {
        let policy = Policy::new(settings.clone(), &[])?;
        let mut calls = Vec::new();
        for (request, mut response, conversation) in turns {
            if response.body_len() > MAX_BODY {
                return Err(too_large());
            }
            request.rules().settle(&request, &mut response)?;
            let decoded = matching::decode(&request, &[])?;
            let mut call = Exchange::new(decoded.into_owned());
            call.provenance = Provenance::Imported;
            call.placement.conversation = conversation;
            call.response = response;
            call.filter(&policy)?;
            calls.push(call);
        }
        record_with_log(Recording::new(&policy), calls)
    }

    /// Applies today's redaction and these settings, and says what was replaced. What the
    /// cassette's own test made `public` stays public.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let (clean, replaced) = cassette.scrub(&Settings::default())?;
    /// assert_eq!(replaced[0].place(), "response $.password");
    /// assert!(clean.check(&Settings::default()).is_empty());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn scrub(&self, settings: &Settings) -> Result<(Self, Vec<Finding>), Error> {
        let policy = self.policy_with(settings)?;
        let mut calls = self.exchanges();
        for call in &mut calls {
            call.filter(&policy)?;
        }
        let (mut scrubbed, findings) = record_with_log(self.recording(&policy), calls)?;

        // A rule that came from the test's own options is not in `settings`, and still holds.
        let rules = &mut scrubbed.policy.rules;
        rules.extend(self.policy.rules.iter().cloned());
        rules.sort();
        rules.dedup();
        for (entry, old) in scrubbed.entries.iter_mut().zip(&self.entries) {
            entry.policy_digest = scrubbed.policy.digest();
            entry.provider_version = old.provider_version.clone();
            if entry.request != old.request {
                entry.provenance = entry.provenance.scrubbed();
            }
        }
        scrubbed.surroundings = self.surroundings.clone();
        scrubbed.keep_format_of(self);
        Ok((scrubbed, findings))
    }

    /// Every place that holds a secret: under a well-known name, selected by `redact`, or shaped
    /// like a token.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let findings = cassette.check(&Settings::default());
    /// assert_eq!(findings[0].place(), "response $.password");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn check(&self, settings: &Settings) -> Vec<Finding> {
        self.try_check(settings)
            .unwrap_or_else(|error| vec![Finding::unchecked(&error)])
    }

    /// How `new` differs from this cassette. Calls are paired by their match keys, and an edited
    /// request with the one most like it. Volatile fields are left out.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (old, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// # let (new, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":"free"}"#))], &Settings::default())?;
    /// let changes = old.diff(&new, &Settings::default());
    /// assert!(changes[0].to_string().contains("$.price"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn diff(&self, new: &Self, settings: &Settings) -> Vec<Change> {
        match Policy::new(settings.clone(), &[]) {
            Ok(policy) => changes::between_cassettes(self, new, &policy),
            // `Settings` are checked when they are read.
            Err(_) => Vec::new(),
        }
    }

    /// The cassette for another process: its file, and then the name and the content of each side
    /// file. It need not have been scanned, so these must stay in memory.
    pub(crate) fn pack(&self) -> Result<Vec<Vec<u8>>, Error> {
        let written = format::write(self, LargeBodies::InSideFiles)?;
        let side_files = written.side_files.into_iter();
        let side_files = side_files.flat_map(|(name, chunks)| [name.into(), chunks.concat()]);
        Ok([written.file].into_iter().chain(side_files).collect())
    }

    /// Reads what [`Self::pack`] gives.
    pub(crate) fn unpack(pieces: &[Bytes]) -> Option<Self> {
        let (file, side_files) = pieces.split_first()?;
        let mut cassette = format::read_outline(file, "the cassette").ok()?;
        for body in std::mem::take(&mut cassette.unread) {
            let mut pairs = side_files.chunks_exact(2);
            let content = &pairs.find(|pair| pair[0] == body.file.name)?[1];
            let chunks = body.file.chunks(content.clone())?;
            cassette.entries[body.entry].set_body(body.message, chunks);
        }
        Some(cassette)
    }

    fn try_check(&self, settings: &Settings) -> Result<Vec<Finding>, Error> {
        let policy = self.policy_with(settings)?;
        let mut recording = self.recording(&policy);
        let mut findings = Vec::new();
        let redacted = recording.redact(self.exchanges(), Some(&mut findings))?;
        for finding in &mut findings {
            let advice =
                "`cargo cassette scrub` replaces it. If it was ever committed, revoke it too.";
            finding.advice = advice.into();
        }
        let registry = &mut recording.matcher.registry;
        findings.extend(scan::findings(&redacted.entries, registry, &policy)?);
        findings.sort_by_key(Finding::entry);
        Ok(findings)
    }

    /// A recording that also knows the secrets which an older database entry gives no name.
    fn recording<'p>(&self, policy: &'p Policy) -> Recording<'p> {
        let mut recording = Recording::new(policy);
        for (request, response) in super::migrate::with_names(&self.entries) {
            let mut call = Exchange::new(request);
            call.response = response;
            recording.unstored.push(call);
        }
        recording
    }

    fn policy_with(&self, settings: &Settings) -> Result<Policy, Error> {
        Policy::new(self.policy.widen(settings.clone()), &[])
    }

    fn exchanges(&self) -> Vec<Exchange> {
        self.entries.iter().cloned().map(Exchange::from).collect()
    }
}

fn record_with_log(
    mut recording: Recording<'_>,
    calls: Vec<Exchange>,
) -> Result<(Cassette, Vec<Finding>), Error> {
    let mut replaced = Vec::new();
    let cassette = recording.record(calls, Some(&mut replaced))?;
    replaced.dedup();
    Ok((cassette, replaced))
}
