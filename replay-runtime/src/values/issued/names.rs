//! What the looks of a value, and the names around it, say about it.
//!
//! A long id is known wherever it appears. A `1` is the id of an item only where the names say so:
//! in `/items/1`, `item:1` or `item_id`, and not in `quantity`, `page=1` or `/v1/`.

use std::ops::Range;

use super::field::Field;
use crate::exchange::Request;
use crate::protocol::Unnamed;
use crate::syntax::{date, find, run_end, run_start};
use crate::values::{time, uuid};

/// The last word of a name that holds an id.
const IDS: &str = "id ids uuid guid pk key number no ref slug handle cursor token etag match sku \
                   parent child";
/// Words that end in `id`, and name none.
const NOT_IDS: &str = "android bid fluid grid hybrid invalid liquid paid rapid solid valid void";
/// Names of numbers that are never ids.
const MEASURES: &str = "amount api count index length limit offset page quantity size total v \
                        version";
/// Words that don't say what sort of thing an id belongs to.
const FILLERS: &str = "\
    add all and any api append args attributes body by cancel clone content copy counter create \
    created current data del delete destroy edges edit element entries entry fetch field find for \
    from get graphql hits if in incr input insert into json last list load location make new next \
    nextval node nodes none object of ok pairs params patch payload post put query read record \
    records remove request response result results row rows rpc save select seq set source submit \
    target to unordered update upsert value values variables where with x";
const USERS: &str = "assignee author creator owner";

/// How much a place says of the value in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// It is an id: `id`, `item_id`, `/items/1`.
    Id,
    /// It has another name. That is an id's only if it names a thing: `item`, but not `rating`.
    Named,
    /// It has no name, as an argument or a reply.
    Bare,
}

/// Where a value is.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) sort: Sort,
    /// What it may be the id of, in the singular. Empty if nothing says.
    pub(super) nouns: Vec<String>,
}

impl Place {
    pub(super) fn shares_noun(&self, other: &Self) -> bool {
        self.nouns.iter().any(|noun| other.nouns.contains(noun))
    }
}

/// What a call says about the values that have no name of their own.
pub(super) struct Subject {
    /// What it is about: the `item` of `POST /items`, `INCR item:next` or `INSERT INTO items`.
    pub(super) noun: Option<String>,
    /// What a value with no name is, among its arguments and in its answer.
    arguments: Option<Sort>,
    answers: Option<Sort>,
}

/// Which message of a call a field is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Message {
    Request,
    Response,
}

impl Subject {
    pub(super) fn of(request: &Request, fields: &[Field]) -> Self {
        let target = request.target_parts();
        let is_method = |field: &&Field| match &field.keys[..] {
            [name] => is_among("method operationName x-amz-target", name),
            _ => false,
        };
        let method = fields.iter().find(is_method);
        let words: Vec<&str> = target.path.split_whitespace().collect();
        let is_table = |pair: &&[&str]| is_among("from into update", &pair[0].to_lowercase());
        let table = words.windows(2).find(is_table);
        let table = table.and_then(|pair| pair[1].split('(').next());
        let noun = method
            .and_then(|field| noun(&String::from_utf8_lossy(&field.text)))
            .or_else(|| noun(table.unwrap_or(target.path)));

        let action = request.action.as_str();
        let [arguments, answers] =
            request
                .rules()
                .unnamed_values(request)
                .map(|unnamed| match unnamed {
                    Unnamed::Id => Some(Sort::Id),
                    Unnamed::Anything => Some(Sort::Bare),
                    Unnamed::Amount => None,
                });
        Self {
            noun: noun
                .filter(|_| !request.rules().is_batch(request))
                .or_else(|| self::noun(action).filter(|_| target.path.is_empty())),
            arguments,
            answers,
        }
    }

    /// The place of a short value, unless that is no place for an id.
    pub(super) fn place(
        &self,
        field: &Field,
        span: &Range<usize>,
        message: Message,
    ) -> Option<Place> {
        let is_list = |byte: &u8| byte.is_ascii_digit() || b", ".contains(byte);
        let is_field = !field.is_in_target || !field.keys.is_empty();
        if span.len() == field.text.len() || (is_field && field.text.iter().all(is_list)) {
            self.place_of_field(field, message)
        } else {
            self.place_in_text(field, span)
        }
    }

    fn place_of_field(&self, field: &Field, message: Message) -> Option<Place> {
        let sort = match (sort_of(field)?, message) {
            (Sort::Bare, _) if field.is_in_target && field.keys.is_empty() => Sort::Bare,
            (Sort::Bare, Message::Request) => self.arguments?,
            (Sort::Bare, Message::Response) => self.answers?,
            (sort, _) => sort,
        };
        let mut nouns = Vec::new();
        for (distance, key) in field.keys.iter().rev().enumerate() {
            let Some(noun) = noun(key) else { continue };
            // Any listing may call its members `items`.
            let is_envelope = noun == "item" && distance > 0 && message == Message::Response;
            nouns.push(noun);
            if !is_envelope {
                return Some(Place { sort, nouns });
            }
        }
        nouns.extend(self.noun.clone());
        Some(Place { sort, nouns })
    }

    /// The name of a value inside a path, a key or a statement is the word before it.
    fn place_in_text(&self, field: &Field, span: &Range<usize>) -> Option<Place> {
        let (before, after) = (&field.text[..span.start], &field.text[span.end..]);
        if matches!(after, [b'.' | b'-', b'0'..=b'9', ..])
            || matches!(
                before,
                [.., b'0'..=b'9', b'.' | b'-' | b':'] | [.., b'$' | b'.']
            )
        {
            return None;
        }
        let before = String::from_utf8_lossy(without_origin(before)?);
        let is_name = |word: &&str| word.starts_with(char::is_alphabetic);
        let words = before.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut names = words.rev().filter(is_name);
        let name = names.find(|word| !is_among("in any", &word.to_lowercase()));
        let name = name.unwrap_or_default();
        let sort = sort_of_name(name)?;
        let is_sentence = field.text.contains(&b' ');
        let (sort, noun) = match before.chars().last() {
            None | Some('/' | ':') if !is_sentence => match noun(&before) {
                None => (Sort::Bare, None),
                noun => (Sort::Id, noun),
            },
            _ if !field.is_in_target && sort != Sort::Id => return None,
            _ if !field.is_in_target => (sort, noun(&before)),
            _ => (sort, noun(name).or_else(|| self.noun.clone())),
        };
        let nouns = Vec::from_iter(noun);
        Some(Place { sort, nouns })
    }
}

/// What follows the origin in the start of a URL. Nothing if the origin has not ended.
fn without_origin(start: &[u8]) -> Option<&[u8]> {
    let Some(scheme_end) = find(start, b"://") else {
        return Some(start);
    };
    let rest = &start[scheme_end + "://".len()..];
    Some(&rest[find(rest, b"/")?..])
}

/// What a field's own name says. A count, such as `"items": 3`, is no id.
pub(super) fn sort_of(field: &Field) -> Option<Sort> {
    let name = field.keys.last().map_or("", String::as_str);
    let is_count = field.is_number && name.ends_with('s') && !field.is_in_array();
    sort_of_name(name).filter(|sort| *sort != Sort::Named || !is_count)
}

fn sort_of_name(name: &str) -> Option<Sort> {
    let words = words_of_name(name);
    match &words[..] {
        [.., last] if is_among(MEASURES, last) => None,
        [.., thing, last] if last == "number" && is_among(MEASURES, thing) => None,
        [.., last] if is_among(IDS, last) => Some(Sort::Id),
        _ if noun(name).is_some() => Some(Sort::Named),
        _ => Some(Sort::Bare),
    }
}

/// The thing that a name or a path is about: `item` for `createOrderItem` and `/v1/items/7`.
fn noun(name: &str) -> Option<String> {
    let is_noun = |word: &String| !is_among(IDS, word) && !is_among(FILLERS, word);
    let word = words_of_name(name).into_iter().rfind(is_noun)?;
    if is_among(USERS, &word) {
        return Some("user".into());
    }
    // Only the two forms of one word have to agree: `box` and `boxes`, `city` and `cities`.
    let stem = word.trim_end_matches(['s', 'e', 'i', 'y']);
    Some(stem.to_owned()).filter(|stem| !stem.is_empty())
}

/// In lower case, and without those that hold a digit or are random.
fn words_of_name(name: &str) -> Vec<String> {
    let is_id = |part: &&str| part.contains(char::is_numeric) || looks_random(part.as_bytes());
    let segments = name
        .split(['/', ':', ' '])
        .filter(|part| !looks_random(part.as_bytes()));
    let parts = segments.flat_map(|segment| segment.split(|c: char| !c.is_alphanumeric()));
    let mut words = Vec::new();
    for part in parts.filter(|part| !is_id(part)) {
        let mut spaced = String::new();
        for (previous, letter) in " ".chars().chain(part.chars()).zip(part.chars()) {
            if previous.is_lowercase() && letter.is_uppercase() {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase());
        }
        for word in spaced.split_whitespace() {
            match word.strip_suffix("id") {
                Some(stem) if !is_among(IDS, word) && !is_among(NOT_IDS, word) => {
                    words.extend((stem.len() > 2).then(|| stem.to_owned()));
                    words.push("id".to_owned());
                }
                _ => words.push(word.to_owned()),
            }
        }
    }
    words
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

/// The spans of the words of a text, such as `item-7` in `/items/item-7.json`. A time is one word.
pub(super) fn words(text: &[u8]) -> Vec<Range<usize>> {
    let is_word =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte) || !byte.is_ascii();
    let mut times = times(text).into_iter().map(|(span, _)| span).peekable();
    let mut spans = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let mut end = run_end(text, at, is_word);
        while let Some(time) = times.next_if(|time| time.start < end) {
            end = end.max(time.end);
        }
        spans.extend((end > at).then_some(at..end));
        at = end.max(at + 1);
    }
    spans
}

/// The times in a text, each with its milliseconds since 1970.
pub(super) fn times(text: &[u8]) -> Vec<(Range<usize>, i64)> {
    if text.ends_with(b" GMT")
        && let Some(seconds) = date::parse(text)
    {
        return vec![(0..text.len(), seconds * 1000)];
    }
    let found = time::find_all(text).into_iter();
    found.map(|time| (time.span, time.millis)).collect()
}

pub(super) fn is_time(value: &[u8]) -> bool {
    matches!(&times(value)[..], [(span, _)] if span.len() == value.len())
}

/// Whether a value holds a UUID, or a run of letters and digits that is no word.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let is_random = |run: &[u8]| {
        let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let changes = run
            .windows(2)
            .filter(|pair| class(&pair[0]) != class(&pair[1]));
        let is_hex =
            run.iter().all(u8::is_ascii_hexdigit) && run.iter().any(u8::is_ascii_alphabetic);
        match changes.count() {
            _ if run.len() < 8 => false,
            _ if is_hex => true,
            count if has_digit(run) => count >= 3,
            count => count * 2 > run.len(),
        }
    };
    let mut runs = value.split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(is_random) || !uuid::find_all(value).is_empty()
}

pub(super) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

/// Whether an id is too unusual to appear by chance.
pub(super) fn is_distinct_id(value: &[u8]) -> bool {
    if value.iter().all(u8::is_ascii_digit) {
        return value.len() >= 5 && !value.ends_with(b"00");
    }
    value.len() >= if has_digit(value) { 4 } else { 12 }
}

/// Whether a member's name is an id: `"17"`, `"cus_9s6XKzkNRiz8i3"`.
pub(super) fn is_id_key(name: &[u8]) -> bool {
    let digits = run_start(name, name.len(), |byte| byte.is_ascii_digit());
    let is_numbered = digits < name.len() && matches!(name[..digits], [] | [.., b':' | b'/']);
    is_numbered || (has_digit(name) && looks_random(name))
}

/// Whether a field may differ between two runs that are otherwise the same.
pub(super) fn may_vary(field: &Field) -> bool {
    let text = &field.text;
    let is_id = match sort_of(field) {
        Some(Sort::Id) => true,
        Some(Sort::Bare) => has_digit(text),
        _ => has_digit(text) && text.contains(&b'/'),
    };
    is_id || looks_random(text) || !times(text).is_empty()
}

/// Whether a field holds a name or an id that only its own record has, unlike a `project_id`.
pub(super) fn is_own_name(field: &Field) -> bool {
    let is_foreign = field.keys.last().is_some_and(|name| noun(name).is_some());
    match sort_of(field) {
        Some(Sort::Id) => !is_foreign && is_distinct_id(&field.text),
        _ => looks_random(&field.text),
    }
}
