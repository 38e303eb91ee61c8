//! The tests that recorded `tests/frozen/format3/recorded`. Like their cassettes they must stay as
//! they are. `CHANGE` makes one send something else.

mod mail;
mod network;
mod postgres;
mod redis;
mod values;

use std::env;

/// Gives `recorded`, except in the run that makes the change with this name.
fn vary<T>(name: &str, recorded: T, changed: T) -> T {
    match env::var("CHANGE").is_ok_and(|own| own == name) {
        true => changed,
        false => recorded,
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap()
}

fn token() -> String {
    (0..32).map(|_| fastrand::alphanumeric()).collect()
}
