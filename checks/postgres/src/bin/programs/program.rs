//! Random programs over a database, two Redis servers and a web service, and their mutants.

use fastrand::Rng;

/// What a program does, and with which clients.
#[derive(Clone, Debug)]
pub struct Program {
    pub has_workers: bool,
    pub driver: Driver,
    /// One after the other.
    pub phases: Vec<Phase>,
}

/// How a program reaches Postgres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    Sqlx(u32),
    Deadpool(usize),
    /// All tasks pipeline their statements on one connection.
    Shared,
}

/// Callers that run at once. Each has keys of its own, so that any interleaving is sound.
#[derive(Clone, Debug)]
pub struct Phase {
    pub spawns: bool,
    pub callers: Vec<Vec<Step>>,
}

/// One thing to do.
#[derive(Clone, Debug)]
pub struct Step {
    /// Names its result, wherever it is moved.
    pub number: u32,
    pub service: Service,
    pub verb: Verb,
    pub key: String,
}

/// Where a step goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Postgres,
    Redis(usize),
    Web,
}

/// What a step does with its key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Get,
    Put,
    Append,
    Delete,
    /// Reads and writes, in a transaction or a pipeline.
    Batch,
    /// Gets an id by a call that is the same for all callers, and stores the key under it.
    Create,
}

impl Program {
    pub fn random(rng: &mut Rng) -> Self {
        let is_sequential = rng.u8(..3) == 0;
        let mut numbers = 100..;
        let mut phase = |rng: &mut Rng| {
            let count = if is_sequential || rng.u8(..3) == 0 {
                1
            } else {
                rng.usize(2..=6)
            };
            let focus = rng.bool().then(|| Step::any_service(rng));
            let mut caller = |owner: usize| {
                let steps = numbers.by_ref().take(rng.usize(1..=4));
                steps
                    .map(|number| Step::random(number, owner, focus, rng))
                    .collect()
            };
            Phase {
                callers: (0..count).map(&mut caller).collect(),
                spawns: count > 1 && rng.u8(..4) > 0,
            }
        };
        let drivers = [
            Driver::Sqlx(rng.u32(1..=4)),
            Driver::Deadpool(rng.usize(1..=4)),
            Driver::Shared,
        ];
        Self {
            has_workers: rng.bool(),
            driver: drivers[rng.usize(..drivers.len())],
            phases: (0..rng.usize(2..=3)).map(|_| phase(rng)).collect(),
        }
    }

    pub fn is_sequential(&self) -> bool {
        self.phases.iter().all(|phase| phase.callers.len() == 1)
    }

    /// The program with two steps swapped, or one dropped, doubled or sent to the other server.
    pub fn mutant(&self, rng: &mut Rng) -> (Self, &'static str) {
        loop {
            let mut mutant = self.clone();
            let callers = &mut mutant.phases[rng.usize(..self.phases.len())].callers;
            let caller = rng.usize(..callers.len());
            let steps = &mut callers[caller];
            let (at, other) = (rng.usize(..steps.len()), rng.usize(..steps.len()));
            let kind = match (rng.u8(..8), steps[at].service) {
                (0, _) => {
                    steps.remove(at);
                    "dropped"
                }
                (1, _) => {
                    steps.insert(at, steps[at].clone());
                    "doubled"
                }
                (2, Service::Redis(server)) => {
                    steps[at].service = Service::Redis(1 - server);
                    "redirected"
                }
                (3.., service)
                    if steps[other].service == service
                        && !steps[at].is_same_call(&steps[other]) =>
                {
                    steps.swap(at, other);
                    "swapped"
                }
                _ => continue,
            };
            return (mutant, kind);
        }
    }
}

impl Step {
    /// Other steps send their number.
    fn is_same_call(&self, other: &Self) -> bool {
        let is_bare = self.verb == other.verb && matches!(self.verb, Verb::Get | Verb::Delete);
        self.number == other.number || (is_bare && self.key == other.key)
    }

    fn any_service(rng: &mut Rng) -> Service {
        [
            Service::Postgres,
            Service::Postgres,
            Service::Redis(0),
            Service::Redis(1),
            Service::Web,
        ][rng.usize(..5)]
    }

    fn random(number: u32, owner: usize, focus: Option<Service>, rng: &mut Rng) -> Self {
        let verbs = [
            Verb::Get,
            Verb::Put,
            Verb::Append,
            Verb::Delete,
            Verb::Batch,
            Verb::Create,
        ];
        Self {
            number,
            service: focus.unwrap_or_else(|| Self::any_service(rng)),
            verb: verbs[rng.usize(..verbs.len())],
            key: format!("{}-{owner}", ["tea", "tea", "jam"][rng.usize(..3)]),
        }
    }
}
