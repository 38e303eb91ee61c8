//! Every released format keeps working. The files in `tests/frozen` were recorded once and are never
//! regenerated: a change that fails here would break users' cassettes.

#[path = "../workflow/child.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod child;
#[path = "../support/mod.rs"]
mod support;

mod checksums;
mod format1;
mod format2;
mod format3;
mod kinds;
