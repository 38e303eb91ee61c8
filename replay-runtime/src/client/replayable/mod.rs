//! What the code that `#[replayable]` generates is built on.

mod lazy;

use std::fmt::{self, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::lazy::Lazy;
use super::arguments::Arguments;
use super::call::{call_encoded, call_encoded_async};

/// An argument that a call can be matched by.
#[diagnostic::on_unimplemented(
    message = "an argument of type `{Self}` can't be recorded",
    label = "does not implement `Serialize`",
    note = "derive `serde::Serialize`, or leave the argument out with \
            `#[replayable(skip(name))]` on the method"
)]
pub trait Argument: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + ?Sized> Argument for T {}

/// A result that a cassette can hold.
#[diagnostic::on_unimplemented(
    message = "a result of type `{Self}` can't be recorded",
    label = "does not implement both `Serialize` and `Deserialize`",
    note = "derive them; for an error that can't, add `error_from = function` or `error_as = \
            Type` to `#[replayable]`"
)]
pub trait Recordable: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Recordable for T {}

/// An error's message. The alternate form is the one in which anyhow and eyre give the causes too.
pub fn message(error: impl Display) -> String {
    format!("{error:#}")
}

/// One call to a method.
#[must_use]
pub struct MethodCall {
    name: &'static str,
    arguments: serde_json::Result<Arguments>,
}

impl MethodCall {
    /// A call with no arguments yet.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            arguments: Ok(Arguments::default()),
        }
    }

    /// Adds an argument.
    pub fn argument<T: Argument + ?Sized>(self, name: &str, value: &T) -> Self {
        let arguments = self.arguments.and_then(|all| all.with_member(name, value));
        Self { arguments, ..self }
    }

    /// The recorded result, or that of `real` if the call goes live.
    #[track_caller]
    pub fn run<T: Recordable>(self, real: impl FnOnce() -> T) -> T {
        call_encoded(self.name, self.arguments, real)
    }

    /// Like [`run`](Self::run), for a future.
    pub async fn run_async<T: Recordable>(self, real: impl Future<Output = T>) -> T {
        call_encoded_async(self.name, self.arguments, real).await
    }
}

impl fmt::Debug for MethodCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MethodCall")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
