//! SMTP at the wire, with lettre as the client.
//!
//! The cassettes of `recorded` and `planted` are committed, so no server is needed. `.ci/run smtp`
//! records them again from aiosmtpd, which `server.py` starts.

#[path = "../workflow/child.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod child;
#[path = "../support/mod.rs"]
mod support;

mod dialogue;
mod fake;
mod intercepted;
mod messages;
mod planted;
mod recorded;
mod rig;
mod subjects;
