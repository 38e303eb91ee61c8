//! Making a pattern from two runs of one call. The code and the answers were the same, so whatever
//! differs was made up.

use super::Learned;
use super::differences::{self, Gap, Tokens, is_plain_word};
use super::items::{self, Groups, Item, has_distinct_names, has_items, items, list_place};
use super::learner::Learner;
use super::literals::{Literal, Literals};
use super::pattern::{Slot, TextFit, slots};
use super::shape::{Shape, as_uuid};
use super::time_shape::TimeShape;
use super::tokens::{self, Token, TokenKind};
use crate::exchange::{Error, Request};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::syntax::edit::{self, Edit};
use crate::syntax::find;
use crate::syntax::protobuf::NAMES_HEADER;
use crate::syntax::tree::{Node, NodeKind, Patch};
use crate::values::placeholder::{Form, Kind, Placeholder, is_upload};
use crate::values::words::DISTINCT_LENGTH;
use crate::values::{ValueTable, fields, uuid, words};

/// The most bytes that two made-up names have in common by chance.
const LONGEST_COINCIDENCE: usize = 16;
/// The most items that move together, such as the columns of a row.
const LONGEST_STRIDE: usize = 32;
/// More items than this that have no equal are paired in their order.
const MOST_COMPARED: usize = 24;

/// A stored request with the holes that one call has shown.
pub(crate) struct Lesson {
    pub(crate) request: Request,
    pub(crate) learned: Learned,
    found: Vec<Found>,
    /// How many of its new holes could as well be the constants of another call.
    pub(crate) doubts: usize,
}

impl Lesson {
    /// Whether it has a value that is too short to be known by itself.
    pub(crate) fn has_short_value(&self) -> bool {
        self.found.iter().any(|own| own.old.len() < DISTINCT_LENGTH)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }
}

/// One place of a hole.
struct Found {
    literal: Literal,
    old: Vec<u8>,
    new: Vec<u8>,
    is_doubtful: bool,
}

impl Learner {
    /// The pattern that both `stored` and `sent` fit, if there is one. `is_secret_number` says
    /// whether the 0 at a place stands for a secret.
    pub(crate) fn compare(
        &self,
        (stored, learned): (&Request, &Learned),
        sent: &Request,
        is_secret_number: &dyn Fn(&str) -> bool,
        table: &ValueTable,
    ) -> Option<Lesson> {
        let mut walk = Walk::new(self, learned, table, is_secret_number);
        let mut request = stored.clone();
        let [target, body] =
            [0, 1].map(|index| (items::parts(stored)[index], items::parts(sent)[index]));
        request.target = String::from_utf8(walk.part(target.0, target.1)?).ok()?;
        request.body = walk.part(body.0, body.1)?.into();
        for (name, value) in request
            .headers
            .0
            .iter_mut()
            .filter(|own| own.0 != NAMES_HEADER)
        {
            let mut same = sent.headers.iter().filter(|own| own.0 == name);
            // A header that can't be learned is left to the rules for headers.
            if let (Some((_, other)), None) = (same.next(), same.next()) {
                let place = Place::named(name.as_bytes());
                let edits = walk.attempt(|walk| walk.text(value, other, &place));
                *value = edit::apply(value, edits.unwrap_or_default());
            }
        }
        Some(walk.into_lesson(request))
    }

    /// The pattern of a request that holds the date, the hour or the minute of its own run. A
    /// second run would mostly have the same. `is_mentioned` says whether a service gave it out.
    pub(crate) fn find_current_times(
        &self,
        (stored, learned): (&Request, &Learned),
        is_mentioned: &dyn Fn(&[u8]) -> bool,
        table: &ValueTable,
    ) -> Result<Lesson, Error> {
        let mut walk = Walk::new(self, learned, table, &|_| false);
        let starts = TimeShape::current_starts(&self.recorded);
        let request = parts::edit_request(stored, &mut |part| {
            // Parsing is the cost here. Packed text is left to the proof at a later date.
            if !starts
                .iter()
                .any(|start| find(part.text, start.as_bytes()).is_some())
            {
                return Ok(Vec::new());
            }
            fields::edits(part, &mut |field| {
                let mut edits = Vec::new();
                for span in tokens::split(field.text, Vec::new())
                    .into_iter()
                    .map(|own| own.span)
                {
                    let text = &field.text[span.clone()];
                    let is_short = (6..=10).contains(&text.len()) && text[0].is_ascii_digit();
                    let shape = is_short.then(|| TimeShape::current(text, &self.recorded));
                    if let Some(shape) = shape.flatten().filter(|_| !is_mentioned(text)) {
                        let hole = walk.add(Shape::Time(shape), [text, text], field.name(), false);
                        edits.extend(field.put(span, hole));
                    }
                }
                edits
            })
        })?;
        Ok(walk.into_lesson(request.into_owned()))
    }

    /// Takes a lesson for true. From now on its recorded values are followed.
    pub(crate) fn accept(&mut self, lesson: &Lesson, literals: &mut Literals) {
        self.shapes.extend(&lesson.learned.shapes);
        for found in &lesson.found {
            self.with_literal.insert(found.literal.hole);
            literals.add(&found.old, found.literal.clone());
        }
    }
}

/// Where a text is in its request.
struct Place<'t> {
    name: &'t [u8],
    is_number: bool,
    /// It is a path or a statement, whose words choose what is done.
    is_command: bool,
}

impl<'t> Place<'t> {
    fn named(name: &'t [u8]) -> Self {
        Self {
            name,
            is_number: false,
            is_command: false,
        }
    }
}

/// The comparison of one stored request with one call. All that it gathers can be taken back.
struct Walk<'a> {
    learner: &'a Learner,
    table: &'a ValueTable,
    learned: &'a Learned,
    is_secret_number: &'a dyn Fn(&str) -> bool,
    patches: Vec<Patch>,
    found: Vec<Found>,
    widened: Vec<(Placeholder, Shape)>,
    unordered: Vec<(String, usize)>,
}

impl<'a> Walk<'a> {
    fn new(
        learner: &'a Learner,
        learned: &'a Learned,
        table: &'a ValueTable,
        is_secret_number: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        Self {
            learner,
            table,
            learned,
            is_secret_number,
            patches: Vec::new(),
            found: Vec::new(),
            widened: Vec::new(),
            unordered: Vec::new(),
        }
    }

    fn into_lesson(self, request: Request) -> Lesson {
        let mut learned = self.learned.clone();
        let holes = self.found.iter().map(|own| &own.literal);
        learned
            .shapes
            .extend(holes.map(|own| (own.hole, own.shape)));
        learned.shapes.extend(self.widened.iter().copied());
        learned.unordered.extend(self.unordered.iter().cloned());
        Lesson {
            request,
            learned,
            doubts: self.doubts(0) + self.widened.len(),
            found: self.found,
        }
    }

    fn doubts(&self, since: usize) -> usize {
        self.found[since..]
            .iter()
            .filter(|own| own.is_doubtful)
            .count()
    }

    fn mark(&self) -> [usize; 4] {
        [
            self.found.len(),
            self.patches.len(),
            self.widened.len(),
            self.unordered.len(),
        ]
    }

    fn go_back(&mut self, [found, patches, widened, unordered]: [usize; 4]) {
        self.found.truncate(found);
        self.patches.truncate(patches);
        self.widened.truncate(widened);
        self.unordered.truncate(unordered);
    }

    /// Takes back what `step` did, if it fails.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.mark();
        step(self).or_else(|| {
            self.go_back(mark);
            None
        })
    }

    /// How many doubts `step` would add, if it can be taken.
    fn cost(&mut self, step: impl FnOnce(&mut Self) -> Option<()>) -> Option<usize> {
        let mark = self.mark();
        let cost = step(self).map(|()| self.doubts(mark[0]));
        self.go_back(mark);
        cost
    }

    fn part(&mut self, stored: MessagePart<'_>, sent: MessagePart<'_>) -> Option<Vec<u8>> {
        if stored.text == sent.text || is_upload(stored.text) {
            return Some(stored.text.to_vec());
        }
        let (stored_tree, sent_tree) = (stored.tree().ok()?, sent.tree().ok()?);
        self.node(stored_tree.root(), sent_tree.root(), stored.role)?;
        let edits = stored_tree
            .resolve(std::mem::take(&mut self.patches))
            .ok()?;
        Some(edit::apply(stored.text, edits))
    }

    fn node(&mut self, stored: Node<'_>, sent: Node<'_>, role: Role<'_>) -> Option<()> {
        let (old, new) = (stored.value(), sent.value());
        if old == new {
            return Some(());
        }
        if !stored.is_leaf() && !sent.is_leaf() && has_items(stored) {
            let learned = self.attempt(|walk| walk.container(stored, sent, role));
            if learned.is_some() || stored.is_json() != sent.is_json() {
                return learned;
            }
        }
        let is_number = stored.kind() == NodeKind::Number;
        if !stored.kind().is_value() || !sent.kind().is_value() || !stored.is_editable() {
            return None;
        }
        if is_number && *old == *b"0" && (self.is_secret_number)(&fields::place(role, stored)) {
            return Some(());
        }
        // A document that gains or loses a field is another request.
        if [stored, sent]
            .iter()
            .all(|own| own.children().any(|top| top.is_json()))
        {
            return None;
        }
        let place = Place {
            name: stored.name().unwrap_or_default(),
            is_number,
            is_command: matches!(role, Role::Target(_)) && stored.name().is_none(),
        };
        let today = self.today(&old);
        let has_words = stored.is_leaf() && !is_number;
        let edits = if has_words && today != *new && tokens::have_same_words(&today, &new) {
            self.unorder(stored, role, 1);
            self.text(&old, &today, &place)?
        } else {
            let edits = self.attempt(|walk| walk.text(&old, &new, &place));
            edits.or_else(|| self.as_one_value([&old, &new], &place))?
        };
        let patch = |edit: Edit| stored.replace_span(edit.span, &edit.text);
        self.patches.extend(edits.into_iter().map(patch));
        Some(())
    }

    fn unorder(&mut self, list: Node<'_>, role: Role<'_>, stride: usize) {
        self.unordered.push((list_place(role, list), stride));
    }

    /// A stored text with today's value for each that is known.
    fn today(&self, stored: &[u8]) -> Vec<u8> {
        let text = TextFit::new(self.table, self.learned).expanded(stored);
        let known = words::find_all(&self.table.literals.by_value, &text).into_iter();
        let long =
            known.filter(|(span, own)| span.len() >= DISTINCT_LENGTH && !own.shape.is_time());
        let edits =
            long.filter_map(|(span, own)| Some(Edit::new(span, self.table.value(own.hole)?)));
        edit::apply(&text, edits.collect())
    }

    fn container(&mut self, stored: Node<'_>, sent: Node<'_>, role: Role<'_>) -> Option<()> {
        let (own, other) = (items(stored), items(sent));
        if own.len() != other.len() {
            return None;
        }
        if has_distinct_names(&own) {
            let is_named_alike = own.iter().zip(&other).all(|(a, b)| a.name == b.name);
            return match is_named_alike {
                true => self.group(&own, &other, role),
                false => self.any_order(&own, &other, 1, role),
            };
        }
        let known = self
            .learned
            .unordered
            .get(&list_place(role, stored))
            .copied();
        let mark = self.mark();
        let in_order = self.attempt(|walk| walk.group(&own, &other, role));
        let mut best = (in_order.map(|()| self.doubts(mark[0])), None);
        if best.0 == Some(0) {
            return Some(());
        }
        self.go_back(mark);
        // Random numbers in a row have some in common by chance.
        let is_flat = own.iter().all(|item| !item.node.kind().is_container());
        let longest = known.unwrap_or(if is_flat { LONGEST_STRIDE } else { 1 });
        for stride in (1..=longest.min(own.len() / 2)).rev() {
            let cost = self.cost(|walk| walk.any_order(&own, &other, stride, role));
            let cost = cost.filter(|cost| *cost == 0 || !is_flat);
            if cost.is_some() && (best.0.is_none() || cost < best.0) {
                best = (cost, Some(stride));
            }
        }
        let Some(stride) = best.1 else {
            return self.group(&own, &other, role);
        };
        self.unorder(stored, role, stride);
        self.any_order(&own, &other, stride, role)
    }

    /// Pairs each run of `stride` stored items with the sent one that is most like it.
    fn any_order<'t>(
        &mut self,
        stored: &[Item<'t>],
        sent: &[Item<'t>],
        stride: usize,
        role: Role<'_>,
    ) -> Option<()> {
        let mut groups = Groups::new(stored, sent, stride, &|text| self.today(text));
        for [own, other] in groups.paired {
            self.group(own, other, role)?;
        }
        for own in groups.stored {
            let mut best: Option<(usize, usize)> = None;
            for (at, other) in groups.sent.iter().enumerate().take(MOST_COMPARED) {
                let cost = self.cost(|walk| walk.group(own, other, role));
                best = best.into_iter().chain(cost.map(|cost| (cost, at))).min();
                if cost == Some(0) {
                    break;
                }
            }
            self.group(own, groups.sent.remove(best?.1), role)?;
        }
        Some(())
    }

    fn group(&mut self, stored: &[Item<'_>], sent: &[Item<'_>], role: Role<'_>) -> Option<()> {
        for (own, other) in stored.iter().zip(sent) {
            if own.name != other.name {
                let place = Place {
                    is_command: true,
                    ..Place::named(b"")
                };
                for edit in self.text(own.name?, other.name?, &place)? {
                    let patch = own.node.replace_in_name(edit.span, &edit.text);
                    self.patches.push(patch?);
                }
            }
            self.node(own.node, other.node, role)?;
        }
        Some(())
    }

    /// The edits that put holes where a stored text differs from the sent one.
    fn text(&mut self, old: &[u8], new: &[u8], place: &Place<'_>) -> Option<Vec<Edit>> {
        let mut fit = TextFit::new(self.table, self.learned);
        if fit.text(old, new).is_some() {
            return Some(Vec::new());
        }
        let slots = slots(old, self.learned);
        let mut edits = Vec::new();
        for gap in self.gaps(old, new, place)? {
            let values = [&old[gap.old.clone()], &new[gap.new]];
            let is_inside = |slot: &&Slot| gap.old.contains(&slot.span.start);
            let is_known = self.table.literals.has(values[0]);
            match slots.iter().find(is_inside).filter(|_| !is_known) {
                None if values[0] == values[1] => {}
                None => edits.push(Edit::new(gap.old, self.hole(values, place)?)),
                Some(slot) if slot.span != gap.old => return None,
                Some(_) if fit.text(values[0], values[1]).is_some() => {}
                Some(slot) => {
                    let (hole, _, shape) = slot.hole.filter(|_| fit.value_of(slot).is_none())?;
                    self.widened.push((hole, shape.widened(values[1])?));
                }
            }
        }
        Some(edits)
    }

    /// Makes one hole of a short text whose pattern was too narrow: two runs had a part of a name in
    /// common by chance. The pattern then stands where the recorded value did.
    fn as_one_value(&mut self, [pattern, new]: [&[u8]; 2], place: &Place<'_>) -> Option<Vec<Edit>> {
        let fit = TextFit::new(self.table, self.learned);
        let slots = slots(pattern, self.learned);
        let fixed = pattern.len() - slots.iter().map(|own| own.span.len()).sum::<usize>();
        let is_loose = |slot: &Slot| {
            let may_coincide = match slot.hole.map(|own| own.2) {
                Some(Shape::Name | Shape::Word | Shape::Number | Shape::Text) => true,
                Some(Shape::Token(_)) => fixed == 1,
                _ => false,
            };
            may_coincide && fit.value_of(slot).is_none()
        };
        let is_possible =
            !place.is_command && !self.learner.learns_only_times && fixed <= LONGEST_COINCIDENCE;
        if !is_possible || slots.is_empty() || !slots.iter().all(is_loose) || new.is_empty() {
            return None;
        }
        let hole = self.add(Shape::Text, [pattern, new], place.name, true);
        Some(vec![Edit::new(0..pattern.len(), hole.spell(Form::Text))])
    }

    fn gaps(&self, old: &[u8], new: &[u8], place: &Place<'_>) -> Option<Vec<Gap>> {
        let whole = vec![Gap {
            old: 0..old.len(),
            new: 0..new.len(),
        }];
        let literals = &self.table.literals.by_value;
        if place.is_number || literals.contains_key(old) {
            return Some(whole);
        }
        let token = |span, kind| Token { span, kind };
        let long = |spans: Vec<std::ops::Range<usize>>| {
            let spans = spans.into_iter().filter(|own| own.len() >= DISTINCT_LENGTH);
            spans
                .map(|span| token(span, TokenKind::Value))
                .collect::<Vec<_>>()
        };
        // A time is cut by its syntax: a known date may be the start of one.
        let known = words::find_all(literals, old).into_iter();
        let mut given = long(
            known
                .filter(|own| !own.1.shape.is_time())
                .map(|own| own.0)
                .collect(),
        );
        let slots = slots(old, self.learned).into_iter();
        let is_single =
            |shape: Shape| shape.is_time() || matches!(shape, Shape::Uuid | Shape::Hex(_));
        given.extend(slots.map(|own| match own.hole {
            Some((.., shape)) if is_single(shape) => token(own.span, TokenKind::SingleHole),
            _ => token(own.span, TokenKind::Placeholder),
        }));
        given.sort_by_key(|own| own.span.start);
        let has_known = !given.is_empty();
        let bound = words::find_all(self.table.known(Kind::Learned), new).into_iter();
        let bound = bound.filter(|own| !self.is_time(own.1.placeholder));
        let old_tokens = tokens::split(old, given);
        let new_tokens = tokens::split(new, long(bound.map(|own| own.0).collect()));
        let [own, other] =
            [(old, &old_tokens), (new, &new_tokens)].map(|(text, tokens)| Tokens { text, tokens });
        let may_be_whole = !has_known && !place.is_command && !old.is_empty() && !new.is_empty();
        let Some(gaps) = differences::gaps(own, other) else {
            // A text that only gains a sentence has taken another branch.
            let is_other = differences::shared_ends(old, new) * 2 < old.len().min(new.len());
            return (may_be_whole && is_other).then_some(whole);
        };
        let unknown = gaps
            .iter()
            .filter(|gap| !literals.contains_key(&old[gap.old.clone()]));
        let is_phrase = differences::is_one_phrase(old, new, &unknown.collect::<Vec<_>>());
        Some(if may_be_whole && is_phrase {
            whole
        } else {
            gaps
        })
    }

    fn is_time(&self, hole: Placeholder) -> bool {
        let shape = self.learner.shapes.get(&hole);
        shape.is_some_and(|shape| shape.is_time())
    }

    /// The placeholder for a place that had the first value when it was recorded, and has the
    /// second now.
    fn hole(&mut self, values: [&[u8]; 2], place: &Place<'_>) -> Option<String> {
        let [old, new] = values;
        let run = self.table.span();
        let time = TimeShape::of((old, &self.learner.recorded), (new, &run));
        let uuids = as_uuid(old).zip(as_uuid(new));
        let known_uuid = uuids.filter(|own| self.known(&own.0.value, &own.1.value).is_some());
        let shape = match (time, &known_uuid) {
            (Some(time), _) => Shape::Time(time),
            (None, Some(_)) => Shape::Uuid,
            (None, None) => Shape::of(old, new),
        };
        let [(old, form), (new, _)] = values.map(|value| shape.canonical(value));
        let form = if place.is_number { Form::Number } else { form };
        if let Some(literal) = self.known(&old, &new).filter(|_| time.is_none()) {
            let (hole, is_doubtful) = (literal.hole, false);
            self.found.push(Found {
                literal,
                old,
                new,
                is_doubtful,
            });
            return Some(hole.spell(form));
        }
        let is_constant = || self.learner.is_constant(&uuid::spell(&new, form));
        let is_other_value = self.table.literals.by_value.contains_key(&old)
            || self.table.known(Kind::Learned).contains_key(&new);
        let is_branch = place.is_command && values.iter().all(|own| is_command_word(own));
        if time.is_none()
            && (self.learner.learns_only_times
                || is_branch
                || (shape.is_unique() && (is_other_value || is_constant())))
        {
            return None;
        }
        let is_sure = shape.is_unique() || time.is_some() || shape == Shape::Jwt;
        Some(
            self.add(shape, [&old, &new], place.name, !is_sure)
                .spell(form),
        )
    }

    /// The hole that has had these two values already.
    fn known(&self, old: &[u8], new: &[u8]) -> Option<Literal> {
        let mut here = self.found.iter().rev().take(1024);
        if let Some(found) = here.find(|own| own.old == old && own.new == new) {
            return Some(found.literal.clone());
        }
        let literal = self.table.literals.by_value.get(old);
        if let Some(literal) = literal.filter(|own| self.table.value(own.hole) == Some(new)) {
            return Some(literal.clone());
        }
        // The hole is older than this run, or a secret's that redaction did not see in this place.
        let bound = |kind| self.table.known(kind).get(new);
        let hole = bound(Kind::Learned).or(bound(Kind::Secret))?.placeholder;
        let is_open = literal.is_none() && !self.learner.with_literal.contains(&hole);
        let (shape, field) = (*self.learner.shapes.get(&hole)?, Vec::new());
        (is_open && new.len() >= DISTINCT_LENGTH).then_some(Literal { hole, shape, field })
    }

    fn add(
        &mut self,
        shape: Shape,
        values: [&[u8]; 2],
        field: &[u8],
        is_doubtful: bool,
    ) -> Placeholder {
        let kind = Kind::Learned;
        let of_kind = Placeholder { kind, number: 0 }..=Placeholder {
            kind,
            number: usize::MAX,
        };
        let earlier = self
            .learner
            .shapes
            .range(of_kind)
            .next_back()
            .map(|own| own.0);
        let here = self
            .found
            .iter()
            .map(|own| own.literal.hole)
            .filter(|own| own.kind == kind)
            .max();
        let number = here.max(earlier.copied()).map_or(0, |own| own.number) + 1;
        let (hole, field) = (Placeholder { kind, number }, field.to_vec());
        self.found.push(Found {
            literal: Literal { hole, shape, field },
            old: values[0].to_vec(),
            new: values[1].to_vec(),
            is_doubtful,
        });
        hole
    }
}

/// Whether a part of a path or a statement is made of plain words only.
fn is_command_word(text: &[u8]) -> bool {
    let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
    find(text, b"@").is_none() && words.all(is_plain_word)
}
