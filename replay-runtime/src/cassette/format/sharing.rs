//! Moving each set-up of a cassette into a file that other cassettes share, and reading it from there.

use std::collections::BTreeMap;

use super::conversations::{self, Turn};
use super::limits::{MAX_FILE, file_too_large};
use super::read::Outline;
use super::reference::{self, Reference};
use super::write::{self, Item, LargeBodies, Written};
use crate::cassette::entry::Entry;
use crate::cassette::migrate::Provenance;
use crate::cassette::model::Cassette;
use crate::cassette::set_up::{self, Template};
use crate::exchange::{Error, ErrorKind, FileFlaw};
use crate::order::placement::Usage;

/// Gives the content of the set-up file with a name, or says what is wrong with it and what to do.
pub(in crate::cassette) type Fetch<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// `cassette` with its set-ups in files of their own, if those read back as `inline` does.
pub(in crate::cassette) fn share_set_ups(cassette: &Cassette, inline: Written) -> Written {
    let is_shared = |run: &std::ops::Range<usize>| {
        let mut entries = cassette.entries[run.clone()].iter();
        entries.all(|own| own.provenance == Provenance::Recorded)
    };
    let mut runs = set_up::set_ups(&cassette.entries);
    runs.retain(is_shared);
    if runs.is_empty() {
        return inline;
    }
    let read_back = |written: &Written| {
        let fetch = |name: &str| written.set_ups.get(name).cloned().ok_or_else(String::new);
        read_shared(&written.file, "", &fetch).ok()
    };
    let expected = read_back(&inline);
    // Repeatable entries are put back in their usual order, which an edited file may not have.
    let mut attempts = [true, false]
        .into_iter()
        .flat_map(|own| split(cassette, &runs, own));
    attempts
        .find(|own| read_back(own) == expected)
        .unwrap_or(inline)
}

fn split(
    cassette: &Cassette,
    runs: &[std::ops::Range<usize>],
    takes_repeatables: bool,
) -> Result<Written, Error> {
    let (entries, template) = (&cassette.entries, Template::new()?);
    let turns = conversations::turns(entries);
    let items = entries
        .iter()
        .zip(&turns)
        .map(|(entry, turn)| Some(Item::Entry(entry, *turn)));
    let mut items = Vec::from_iter(items);
    let mut files = BTreeMap::new();
    for run in runs {
        let is_taken = |position: &usize| {
            let entry = &entries[*position];
            takes_repeatables
                && entry.placement.usage == Usage::Repeatable
                && items[*position].is_some()
                && set_up::is_asked_for(entry, &entries[run.clone()])
        };
        let positions =
            Vec::from_iter(run.clone().chain((run.end..entries.len()).filter(is_taken)));
        let mut shared = Vec::from_iter(positions.iter().map(|own| entries[*own].clone()));
        let values = template.make(&mut shared);
        let file = write::write_set_up(shared.iter().zip(positions.iter().map(|own| turns[*own])))?;
        let name = reference::name_of(&file).unwrap_or_default();
        files.insert(name.clone(), file);
        positions.iter().for_each(|own| items[*own] = None);
        items[run.start] = Some(Item::SetUp(Reference { name, values }));
    }
    let mut written = write::write_items(
        cassette,
        items.into_iter().flatten(),
        LargeBodies::InSideFiles,
    )?;
    written.set_ups = files;
    Ok(written)
}

/// Reads a file and its set-ups, and leaves a stand-in for each body that is in a side file.
pub(in crate::cassette) fn read_shared(
    file: &[u8],
    location: &str,
    fetch: Fetch<'_>,
) -> Result<Cassette, Error> {
    let mut outline = Outline::read(file, location)?;
    let mut size = file.len();
    let mut repeatables = Vec::new();
    // From the last, so that the positions of the others hold.
    while let Some((position, reference)) = outline.references.pop() {
        let line = outline.cassette.entries[position].line;
        let shared = read_set_up(&reference.name, fetch).map_err(|problem| {
            let cause = format!(
                "the shared file {} {problem}, or record again with RECORD=1.",
                reference.name
            );
            let (file, line) = (location.to_owned(), line.unwrap_or(1));
            Error::in_file(ErrorKind::Corrupt, FileFlaw { file, line, cause })
        })?;
        let template = Template::new()?;
        let mut calls = Vec::new();
        for (mut entry, turn) in shared.cassette.entries.into_iter().zip(shared.turns) {
            template.fill(&mut entry, &reference.values);
            entry.line = line;
            size += size_of(&entry);
            if size > MAX_FILE {
                return Err(file_too_large(location));
            }
            match entry.placement.usage {
                Usage::Repeatable => repeatables.push(entry),
                _ => calls.push((entry, turn)),
            }
        }
        splice(&mut outline, position..position + 1, calls);
    }
    for entry in repeatables {
        let position = outline.cassette.place_for_repeatable(&entry);
        splice(&mut outline, position..position, vec![(entry, None)]);
    }
    Ok(outline.into_cassette())
}

fn read_set_up(name: &str, fetch: Fetch<'_>) -> Result<Outline, String> {
    let file = fetch(name)?;
    let is_whole = |own: &Outline| own.references.is_empty() && own.cassette.unread.is_empty();
    let outline = Outline::read(&file, name).ok().filter(is_whole);
    let outline = outline.filter(|_| reference::name_of(&file).as_deref() == Some(name));
    outline.ok_or_else(|| match file.starts_with(b"version https://git-lfs") {
        true => "is a Git LFS pointer. Run `git lfs pull`".into(),
        false => "has been altered. It is named by its content, so restore it".into(),
    })
}

/// Roughly what an entry would take of a file.
fn size_of(entry: &Entry) -> usize {
    let request = entry
        .request()
        .map_or(0, |own| own.target.len() + own.body.len());
    std::mem::size_of::<Entry>() + request + entry.response.body_len()
}

fn splice(
    outline: &mut Outline,
    replaced: std::ops::Range<usize>,
    new: Vec<(Entry, Option<Turn>)>,
) {
    for body in outline
        .cassette
        .unread
        .iter_mut()
        .filter(|own| own.entry >= replaced.end)
    {
        body.entry = body.entry + new.len() - replaced.len();
    }
    let (entries, turns): (Vec<_>, Vec<_>) = new.into_iter().unzip();
    outline.cassette.entries.splice(replaced.clone(), entries);
    outline.turns.splice(replaced, turns);
}
