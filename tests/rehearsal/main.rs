//! Recordings that prove themselves. Each test runs one of the ignored tests in `subjects`, in child
//! processes with a clean environment.

#[path = "../workflow/child.rs"]
mod child;
mod frozen;
mod order;
mod project;
mod properties;
mod refusals;
mod subjects;
#[path = "../support/mod.rs"]
mod support;
mod surroundings;
mod values;
