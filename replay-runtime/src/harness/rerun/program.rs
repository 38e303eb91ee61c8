//! Rehearsing a program that is not a test. Its broker stays in this process.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::variables;
use crate::broker::rehearsal::{Failure, Lessons, Stage, Trial};
use crate::broker::{Broker, BrokerBuilder};
use crate::exchange::{Error, ErrorKind};

/// The names and values of variables to set.
pub type Variables = Vec<(String, String)>;

struct Program<B, R> {
    builder: B,
    run: R,
}

/// Has `broker`'s recording rehearsed. `builder` describes another broker like it. `run` runs the
/// program with that one and some more variables, and says how it failed if it did.
pub fn rehearse_program<B, R>(broker: &Broker, builder: B, run: R)
where
    B: Fn() -> Result<BrokerBuilder, String> + Send + Sync + 'static,
    R: Fn(&Broker, Variables) -> Result<(), String> + Send + Sync + 'static,
{
    broker.rehearse_on(Arc::new(Program { builder, run }));
}

/// The variables that a replayed program needs, and that are unset.
pub fn missing_variables(broker: &Broker) -> Variables {
    let missing = variables::unset(broker.surroundings()).filter(|_| !broker.goes_live());
    missing
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

impl<B, R> Stage for Program<B, R>
where
    B: Fn() -> Result<BrokerBuilder, String> + Send + Sync,
    R: Fn(&Broker, Variables) -> Result<(), String> + Send + Sync,
{
    fn moves_clock(&self) -> bool {
        false
    }

    fn variables(&self, secrets: &[&[u8]], protocols: &[&str]) -> BTreeMap<String, String> {
        variables::find(secrets, protocols)
    }

    fn perform(&self, trial: &Trial) -> Result<Result<Lessons, Failure>, Error> {
        let builder = (self.builder)().map_err(|report| Error::new(ErrorKind::Settings, report))?;
        let broker = builder.build_for(trial.clone())?;
        let variables = match trial.is_without_secrets {
            true => Vec::from_iter(broker.surroundings().variables.clone()),
            false => missing_variables(&broker),
        };
        let calls = |fault: Error| Failure::Calls(fault.to_string());
        if let Err(report) = (self.run)(&broker, variables) {
            return Ok(Err(broker
                .abandon()
                .err()
                .map_or(Failure::Test(report), calls)));
        }
        match broker.finish() {
            Ok(_) => broker.lessons().map(Ok),
            Err(fault) => Ok(Err(calls(fault))),
        }
    }
}
