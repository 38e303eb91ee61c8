//! What child processes run. These have the names of their twins in the target `intercept`.

#[path = "../subjects/dns.rs"]
mod dns;
#[path = "../subjects/observer.rs"]
mod observer;
#[cfg(unix)]
#[path = "../subjects/sockets.rs"]
mod sockets;
#[path = "../subjects/steps.rs"]
mod steps;

pub mod script {
    pub use super::steps::take_steps as as_a_program;

    #[replay_runtime::cassette("script")]
    pub fn in_a_cassette() {
        super::steps::take_steps();
    }
}
