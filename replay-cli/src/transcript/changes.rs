//! The changes to any number of cassettes. One that many calls share is shown once.

use std::collections::{BTreeMap, BTreeSet};

use clap::builder::styling::Style;
use replay_runtime::__cli::{CallEdits, FieldEdit};

use super::hunks::{self, Hunk};
use crate::output::page::{Line, cut, styled};
use crate::output::terminal::{BOLD, DIM, GREEN, PLAIN, RED, counted};

/// Two values that are no longer than this together go on one line.
const SHORT: usize = 80;
/// How much of a longer value is shown.
const LONGEST_VALUE: usize = 240;
const LONGEST_TITLE: usize = 200;
/// An answer's change is shown once when this many calls have it.
const MANY: usize = 3;

/// One change in one call.
pub(crate) struct Item<'e> {
    /// The position of its cassette.
    pub(crate) file: usize,
    call: &'e CallEdits,
    edit: &'e FieldEdit,
    /// The values, without the quotes of JSON strings.
    values: [Option<String>; 2],
    /// Set if it is one of the changes to a text.
    hunk: Option<Hunk>,
    /// Whether it is the first of its edit's, and whether it is the only one.
    is_first: bool,
    is_only: bool,
}

/// What the items of one change have in common: the side, the place with no index, and the words.
pub(crate) type Signature = (bool, String, [Option<String>; 2]);

/// The changes of cassettes, by their positions.
pub(crate) fn items<'e>(files: impl IntoIterator<Item = &'e [CallEdits]>) -> Vec<Item<'e>> {
    let mut items = Vec::new();
    for (file, calls) in files.into_iter().enumerate() {
        for (call, edit) in calls
            .iter()
            .flat_map(|call| call.edits.iter().map(move |edit| (call, edit)))
        {
            let stored = [edit.old.clone(), edit.new.clone()];
            let texts = stored
                .clone()
                .map(|own| own.map(|text| serde_json::from_str(&text).unwrap_or(text)));
            let (values, hunks) = match &texts {
                [Some(old), Some(new)]
                    if old != new
                        && (old.contains(char::is_whitespace)
                            || new.contains(char::is_whitespace)) =>
                {
                    (
                        texts.clone(),
                        Vec::from_iter(hunks::between(old, new).into_iter().map(Some)),
                    )
                }
                _ => (stored, vec![None]),
            };
            let is_only = hunks.len() == 1;
            for (rank, hunk) in hunks.into_iter().enumerate() {
                items.push(Item {
                    file,
                    call,
                    edit,
                    values: values.clone(),
                    hunk,
                    is_first: rank == 0,
                    is_only,
                });
            }
        }
    }
    items
}

impl Item<'_> {
    pub(crate) fn signature(&self) -> Signature {
        let words = match &self.hunk {
            Some(Hunk { removed, added, .. }) if removed.trim() == added.trim() => {
                [removed, added].map(|own| Some(own.clone()))
            }
            Some(Hunk { removed, added, .. }) => {
                [removed, added].map(|own| Some(own.trim().to_owned()))
            }
            None if self.is_whole_call() => [Some(self.call.title.clone()), None],
            None => self.values.clone(),
        };
        (self.edit.is_sent, without_indexes(&self.edit.place), words)
    }

    /// Whether it says that its call was added or removed.
    fn is_whole_call(&self) -> bool {
        self.values == [None, None] && self.edit.place.starts_with("call ")
    }

    /// Whether it is a change of an answer's id, count or time.
    fn is_incidental(&self) -> bool {
        let is_token = |text: &str| {
            text.split(", ")
                .all(|own| !own.contains(char::is_whitespace))
        };
        let [Some(old), Some(new)] = &self.values else {
            return false;
        };
        let has_digit = |text: &str| text.contains(|sign: char| sign.is_ascii_digit());
        let is_event_by_event =
            old.contains(", ") && new.contains(", ") && self.edit.place.starts_with("streamed");
        !self.edit.is_sent
            && !self.edit.is_breaking
            && is_token(old)
            && is_token(new)
            && (has_digit(old) || has_digit(new) || is_event_by_event)
    }

    /// Its lines. `prefix` goes before the place, and `most` bounds each value.
    fn lines(&self, prefix: &str, most: usize, is_shared: bool) -> Vec<Line> {
        let side = if self.edit.is_sent { "request " } else { "" };
        let label = format!("{prefix}{side}{}", cut(&self.edit.place, LONGEST_TITLE));
        let (style, mark) = if self.edit.is_breaking {
            (RED, '!')
        } else {
            (PLAIN, ' ')
        };
        let shown = |text: &str| match text {
            "" => "(empty)".to_owned(),
            _ => cut(text, most),
        };
        let length = |own: &Option<String>| own.as_ref().map_or(0, |text| text.chars().count());
        let size = length(&self.values[0]) + length(&self.values[1]);
        let is_slight =
            |hunk: &Hunk| hunk.removed.chars().count().min(hunk.added.chars().count()) * 4 <= size;
        if let Some(hunk) = self
            .hunk
            .as_ref()
            .filter(|own| is_shared || !self.is_only || (size > SHORT && is_slight(own)))
        {
            let mut line = vec![
                (style, format!("{mark} {label}: ")),
                (DIM, hunk.before.clone()),
            ];
            let mut push = |style: Style, open: &str, text: &str, close: &str| {
                line.extend(
                    (!text.is_empty())
                        .then(|| (style, format!("{open}{}{close}", cut(text, most)))),
                );
            };
            push(RED, "[-", &hunk.removed, "-]");
            push(GREEN, "{+", &hunk.added, "+}");
            line.push((DIM, hunk.after.clone()));
            return vec![line];
        }
        let [old, new] = self.values.each_ref().map(|own| own.as_deref().map(shown));
        if old.is_none() && new.is_none() {
            return vec![styled(style, format!("{mark} {label}"))];
        }
        if size <= SHORT || self.edit.is_breaking {
            let [old, new] = [old, new].map(|own| own.unwrap_or_else(|| "(absent)".into()));
            return vec![styled(style, format!("{mark} {label}: {old} → {new}"))];
        }
        let old = old.map(|own| styled(RED, format!("- {label}: {own}")));
        let new = new.map(|own| styled(GREEN, format!("+ {label}: {own}")));
        old.into_iter().chain(new).collect()
    }
}

/// One change that all of `items` are, below the calls that it is in. Nothing of it is left out.
pub(crate) fn shared(items: &[&Item<'_>]) -> Vec<Line> {
    let mut lines = vec![styled(BOLD, spread(items))];
    lines.extend(items[0].lines("", usize::MAX, true));
    lines
}

/// "POST https://…, 60 calls in 15 cassettes".
fn spread(items: &[&Item<'_>]) -> String {
    let title = &items[0].call.title;
    let others = if items.iter().all(|own| own.call.title == *title) {
        ""
    } else {
        " and others"
    };
    format!("{}{others}, {}", cut(title, LONGEST_TITLE), count(items))
}

fn count(items: &[&Item<'_>]) -> String {
    let calls = BTreeSet::from_iter(
        items
            .iter()
            .map(|own| (own.file, own.call as *const CallEdits)),
    );
    match BTreeSet::from_iter(items.iter().map(|own| own.file)).len() {
        1 => counted(calls.len(), "call"),
        files => format!("{} in {files} cassettes", counted(calls.len(), "call")),
    }
}

/// The items with equal keys, in the order of their first.
pub(crate) fn grouped<'i, 'e, K: Ord>(
    items: impl IntoIterator<Item = &'i Item<'e>>,
    key: impl Fn(&Item<'e>) -> K,
) -> Vec<Vec<&'i Item<'e>>> {
    let mut positions = BTreeMap::new();
    let mut groups = Vec::<Vec<_>>::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

/// The lines of a diff.
pub(crate) struct Diff {
    /// The changes that many calls share.
    pub(crate) shared: Vec<Line>,
    /// The others, by the position of their cassette.
    pub(crate) own: BTreeMap<usize, Vec<Line>>,
}

/// With `is_full`, each call has all of its changes.
pub(crate) fn lay_out(items: &[Item<'_>], is_full: bool) -> Diff {
    let mut shared = Vec::new();
    // Each with how many later calls repeat it.
    let mut own = Vec::from_iter(items.iter().filter(|_| is_full).map(|item| (item, 0)));
    if !is_full {
        let news = items.iter().filter(|item| !item.edit.is_echo);
        let (incidental, mut rest): (Vec<_>, Vec<_>) = news.partition(|item| item.is_incidental());
        let (mut varying, mut streamed) = (Vec::new(), Vec::new());
        for place in grouped(incidental, |item| without_indexes(&item.edit.place)) {
            if place.iter().filter(|own| own.is_first).count() > MANY
                && place
                    .iter()
                    .any(|own| own.signature() != place[0].signature())
            {
                let [old, new] = place[0]
                    .values
                    .each_ref()
                    .map(|own| cut(own.as_deref().unwrap_or_default(), SHORT / 4));
                let name = without_indexes(&place[0].edit.place);
                // Each answer of a model has such values, so their names are enough.
                if let Some(name) = name.strip_prefix("streamed ") {
                    streamed.push(name.to_owned());
                    continue;
                }
                varying.push(styled(
                    DIM,
                    format!("  {name}: {}, such as {old} → {new}", count(&place)),
                ));
            } else {
                rest.extend(place);
            }
        }
        for change in grouped(rest, Item::signature) {
            // A chat sends its history again with each call.
            let repeats = grouped(change.iter().copied(), |item| {
                let number = (!item.edit.is_sent).then_some(item.call.number);
                (
                    item.file,
                    item.call.title.clone(),
                    item.edit.place.clone(),
                    number,
                )
            });
            if repeats.len() >= if change[0].edit.is_sent { 2 } else { MANY } {
                shared.extend(self::shared(&change));
            } else {
                own.extend(repeats.iter().map(|all| (all[0], all.len() - 1)));
            }
        }
        if !streamed.is_empty() {
            let names = streamed.join(", ");
            shared.push(styled(
                DIM,
                format!("Ids and numbers that differ from stream to stream: {names}"),
            ));
        }
        if !varying.is_empty() {
            shared.push(styled(
                BOLD,
                "Ids and numbers that differ from call to call",
            ));
            shared.extend(varying);
        }
        own.sort_by_key(|(item, _)| *item as *const Item<'_>);
    }
    let most = if is_full { usize::MAX } else { LONGEST_VALUE };
    let mut by_file = BTreeMap::<usize, Vec<Line>>::new();
    for run in own.chunk_by(|(one, _), (next, _)| {
        (one.file, &one.call.title) == (next.file, &next.call.title)
    }) {
        let lines = by_file.entry(run[0].0.file).or_default();
        lines.push(styled(BOLD, cut(&run[0].0.call.title, LONGEST_TITLE)));
        let has_several = run
            .iter()
            .any(|(item, _)| item.call.number != run[0].0.call.number);
        for (item, repeats) in run {
            let prefix = match repeats {
                0 if !has_several || item.is_whole_call() => String::new(),
                0 => format!("call {}, ", item.call.number),
                more => format!("call {} and {more} more, ", item.call.number),
            };
            lines.extend(item.lines(&prefix, most, false));
        }
    }
    Diff {
        shared,
        own: by_file,
    }
}

/// `$.messages[*].content` for `$.messages[3].content`.
fn without_indexes(place: &str) -> String {
    let mut pieces = place.split('[');
    let mut general = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|sign: char| sign.is_ascii_digit());
        general += &if rest.starts_with(']') {
            format!("[*{rest}")
        } else {
            format!("[{piece}")
        };
    }
    general
}
