//! Finding the entry for a request: each key has a queue of entries, and each entry is used once.

use super::credentials::CredentialFault;
use super::indexed::Indexed;
use super::keyed_queues::KeyedQueues;
use super::queue::{Choice, LOOKAHEAD, Queue, Search, Standing};
use crate::exchange::{Error, Request};
use crate::matching::KeyRules;
use crate::matching::key::bytes;
use crate::matching::key::prepared::{Prepared, Reading};
use crate::settings::Policy;
use crate::values::{Fresh, Kind, Placeholder, Unifier, ValueTable};

/// After this many misses, a run that has failed anyway stops searching long queues to their ends.
const THOROUGH_MISSES: usize = 10;

/// The entries of the cassette that is replayed. An entry is named by its position.
#[derive(Default)]
pub(crate) struct ReplayIndex {
    /// One for each kind of rules that some entry has, made when a call first needs its key.
    keyed: Vec<KeyedQueues>,
    /// Entries that share a key of another making, which a call can name as its `group`.
    groups: Vec<Queue>,
    is_used: Vec<bool>,
    first_unused: usize,
    misses: usize,
}

/// A run, as far as the index needs it.
pub(crate) struct Context<'a, E> {
    pub(crate) entries: &'a [E],
    pub(crate) table: &'a ValueTable,
    pub(crate) policy: &'a Policy,
    /// Whether an entry may be used more than once.
    pub(crate) may_repeat: &'a dyn Fn(usize) -> bool,
}

/// What the index has for a request.
pub(crate) enum Lookup {
    Found(Match),
    /// Only entries that have been used.
    UsedUp {
        last: usize,
        recorded: usize,
    },
    /// Only unused entries that are not eligible, such as this one.
    RuledOut(usize),
    Absent,
}

/// The entry that answers a call, and what follows from that.
pub(crate) struct Match {
    pub(crate) entry: usize,
    pub(crate) is_first_use: bool,
    /// A credential header for which the call is refused.
    pub(crate) refusal: Option<(String, CredentialFault)>,
    /// The placeholders that the call's fresh values have in the entry.
    pub(crate) bindings: Vec<(Placeholder, Fresh)>,
}

/// A [`Choice`] that is done with its request.
struct Candidate {
    /// The lowest is the best.
    rank: (Standing, usize, usize),
    lookup: Lookup,
}

impl ReplayIndex {
    pub(crate) fn new(entries: &[impl Indexed], policy: &Policy) -> Result<Self, Error> {
        let mut index = Self {
            is_used: vec![false; entries.len()],
            ..Self::default()
        };
        // A person may have written these, and a mistake in one should show at once.
        if entries
            .iter()
            .any(|entry| entry.key_rules() != KeyRules::Strict)
        {
            index.keyed = index_by_key(entries);
            index.key_all(entries, policy)?;
        }
        Ok(index)
    }

    pub(crate) fn new_group(&mut self) -> usize {
        self.groups.push(Queue::default());
        self.groups.len() - 1
    }

    pub(crate) fn add_to_group(&mut self, group: usize, entry: usize) {
        self.groups[group].entries.push(entry);
    }

    /// The best entry for a request, among those that are eligible. None is used up.
    pub(crate) fn find<E: Indexed>(
        &mut self,
        call: &Prepared<'_>,
        is_eligible: &dyn Fn(usize) -> bool,
        context: &Context<'_, E>,
    ) -> Result<Lookup, Error> {
        let entries = context.entries;
        let search = Search {
            entries,
            is_used: &self.is_used,
            first_unused: self.first_unused,
            is_eligible,
            may_repeat: context.may_repeat,
            table: context.table,
            policy: context.policy,
            reach: if self.misses < THOROUGH_MISSES {
                usize::MAX
            } else {
                LOOKAHEAD
            },
        };
        if let Some(next) = as_recorded(self.first_unused, call, &search) {
            return Ok(next.lookup);
        }
        if self.keyed.is_empty() {
            self.keyed = index_by_key(entries);
        }
        let mut best = call.group.and_then(|group| {
            let unifier = Unifier::as_numbered(search.table, &call.fresh);
            let choice = self.groups[group].choose(call.request(), &unifier, &search)?;
            Some(conclude(choice, call, &search))
        });
        // A group tells apart entries that have one key today.
        if best
            .as_ref()
            .is_none_or(|best| best.rank.0 != Standing::Unused)
        {
            for keyed in &mut self.keyed {
                best = better(best, find_in(keyed, call, &search)?);
            }
        }
        Ok(best.map_or(Lookup::Absent, |best| best.lookup))
    }

    pub(crate) fn mark_used(&mut self, entry: usize) {
        self.is_used[entry] = true;
        while self.first_unused < self.is_used.len() && self.is_used[self.first_unused] {
            self.first_unused += 1;
        }
    }

    /// Makes entries unused again.
    pub(crate) fn give_back(&mut self, entries: &[usize]) {
        for entry in entries {
            self.is_used[*entry] = false;
            self.first_unused = self.first_unused.min(*entry);
        }
        // Queues pass over what has been used, so they start again.
        self.keyed.clear();
        for group in &mut self.groups {
            let entries = std::mem::take(&mut group.entries);
            *group = Queue::default();
            group.entries = entries;
        }
    }

    /// Notes a call that has failed the run for want of an entry. Its report may show any other.
    pub(crate) fn note_miss(
        &mut self,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<(), Error> {
        self.misses += 1;
        self.key_all(entries, policy)
    }

    fn key_all(&mut self, entries: &[impl Indexed], policy: &Policy) -> Result<(), Error> {
        self.keyed
            .iter_mut()
            .try_for_each(|keyed| keyed.key_all(entries, policy))
    }

    pub(crate) fn first_unused(&self) -> usize {
        self.first_unused
    }

    pub(crate) fn is_used(&self, entry: usize) -> bool {
        self.is_used[entry]
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.is_used.len()).filter(|entry| !self.is_used[*entry])
    }

    /// Up to `reach` keys on each side of `key`, each with the entry that it would give.
    pub(crate) fn neighbours<'i>(
        &'i self,
        key: &[u8],
        reach: usize,
    ) -> impl Iterator<Item = (&'i [u8], usize)> {
        let near = self
            .keyed
            .iter()
            .flat_map(move |own| own.neighbours(key, reach));
        near.map(|(key, queue)| (key, queue.next_or_last(&self.is_used)))
    }
}

fn index_by_key(entries: &[impl Indexed]) -> Vec<KeyedQueues> {
    let mut keyed = Vec::new();
    for rules in [KeyRules::Strict, KeyRules::Loose] {
        if entries.iter().any(|entry| entry.key_rules() == rules) {
            keyed.push(KeyedQueues::new(rules, entries));
        }
    }
    keyed
}

/// The first unused entry, if the call is spelled as its request is. No entry could be better.
///
/// A speed-up: such a call needs no key, and keys are a seventh of a replay in the recorded order.
fn as_recorded(
    entry: usize,
    call: &Prepared<'_>,
    search: &Search<'_, impl Indexed>,
) -> Option<Candidate> {
    let recorded = search.entries.get(entry)?;
    let is_literal = call.fresh.is_empty() && !search.policy.generated.reaches_fields();
    if !is_literal
        || recorded.key_rules() != KeyRules::Strict
        || !bytes::is_plainly_shared(recorded.request()?, call.request(), search.policy)
    {
        return None;
    }
    let unifier = Unifier::new(search.table, &call.fresh);
    let choice = search.judge(entry, call.request(), &unifier)?;
    choice.is_perfect().then(|| conclude(choice, call, search))
}

fn better(first: Option<Candidate>, second: Option<Candidate>) -> Option<Candidate> {
    match (first, second) {
        (Some(first), Some(second)) if second.rank < first.rank => Some(second),
        (first, second) => first.or(second),
    }
}

fn find_in(
    keyed: &mut KeyedQueues,
    call: &Prepared<'_>,
    search: &Search<'_, impl Indexed>,
) -> Result<Option<Candidate>, Error> {
    let own = call.under(keyed.rules);
    if let Some(found) = find_readings(keyed, &own, search)? {
        return Ok(Some(found));
    }
    let mut variants = own.variants()?;
    let undetected = call.undetected();
    if let Some(undetected) = &undetected {
        variants.extend(keyed.blanked(undetected)?);
        // The entry may hold what only today's rules take for a secret.
        variants.push(undetected.under(keyed.rules));
        variants.extend(undetected.variants()?);
    }
    for variant in variants {
        if let Some(found) = find_readings(keyed, &variant, search)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn find_readings(
    keyed: &mut KeyedQueues,
    call: &Prepared<'_>,
    search: &Search<'_, impl Indexed>,
) -> Result<Option<Candidate>, Error> {
    let mut best = None;
    for reading in Reading::for_call(call) {
        let read = call.read(*reading, search.table)?;
        let sent = read.as_ref().unwrap_or(call);
        let Some(choice) = keyed.choose(sent, search)? else {
            continue;
        };
        let is_final = choice.standing == Standing::Unused;
        best = better(best, Some(conclude(choice, sent, search)));
        if is_final {
            break;
        }
    }
    Ok(best)
}

fn conclude(
    mut choice: Choice<'_>,
    sent: &Prepared<'_>,
    search: &Search<'_, impl Indexed>,
) -> Candidate {
    let entry = choice.entry;
    let rank = (choice.standing, choice.fit.distance, entry);
    let lookup = match choice.standing {
        Standing::UsedUp => Lookup::UsedUp {
            last: entry,
            recorded: choice.recorded,
        },
        Standing::RuledOut => Lookup::RuledOut(entry),
        standing => Lookup::Found(Match {
            entry,
            is_first_use: standing != Standing::Repeated,
            bindings: bindings(search.entries[entry].request(), sent, &mut choice.unifier),
            refusal: choice.fit.refusal,
        }),
    };
    Candidate { rank, lookup }
}

fn bindings(
    stored: Option<&Request>,
    sent: &Prepared<'_>,
    unifier: &mut Unifier<'_>,
) -> Vec<(Placeholder, Fresh)> {
    let is_time = |fresh: &Fresh| fresh.placeholder.kind == Kind::Time;
    if let Some(stored) = stored
        && sent.fresh.iter().any(is_time)
    {
        let request = sent.request();
        unifier.pair_times(stored.target.as_bytes(), request.target.as_bytes());
        unifier.pair_times(&stored.body, &request.body);
    }
    let bind = |fresh: &Fresh| {
        // A digest, or packing, hides which placeholder the entry has. Calls in order number alike.
        let is_confirmed = stored.is_none() || fresh.is_in_key;
        let provisional = is_confirmed.then_some(fresh.placeholder);
        Some((unifier.choice(fresh).or(provisional)?, fresh.clone()))
    };
    sent.fresh.iter().filter_map(bind).collect()
}
