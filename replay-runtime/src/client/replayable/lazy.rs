//! The real value behind a wrapper, which is built at the first call that goes live.

use std::fmt;
use std::sync::{Mutex, OnceLock};

use futures_util::future::BoxFuture;

use crate::host::lock;

const FAILED: &str = "the real value could not be built: its builder panicked in an earlier call";

/// A value that is built once, when it is first needed.
pub struct Lazy<T> {
    value: OnceLock<T>,
    initializer: Initializer<T>,
}

/// What builds the value.
enum Initializer<T> {
    Closure(Mutex<Option<Box<dyn FnOnce() -> T + Send>>>),
    /// It is polled in place, so that if one caller gives up, the next carries on.
    Future(tokio::sync::Mutex<BoxFuture<'static, T>>),
}

impl<T> Lazy<T> {
    /// The value that `build` will give.
    pub fn new(build: impl FnOnce() -> T + Send + 'static) -> Self {
        Self {
            value: OnceLock::new(),
            initializer: Initializer::Closure(Mutex::new(Some(Box::new(build)))),
        }
    }

    /// The value that `build` will give. Only the asynchronous methods can wait for it.
    pub fn new_async(build: impl Future<Output = T> + Send + 'static) -> Self {
        Self {
            value: OnceLock::new(),
            initializer: Initializer::Future(tokio::sync::Mutex::new(Box::pin(build))),
        }
    }

    /// The value.
    pub fn get(&self) -> &T {
        self.value.get_or_init(|| {
            let Initializer::Closure(closure) = &self.initializer else {
                unreachable!("a trait with a synchronous method has no `new_async`");
            };
            let build = lock(closure).take();
            build.expect(FAILED)()
        })
    }

    /// The value, to change.
    pub fn get_mut(&mut self) -> &mut T {
        self.get();
        self.value.get_mut().expect(FAILED)
    }

    /// The value, to keep.
    pub fn into_inner(self) -> T {
        self.get();
        self.value.into_inner().expect(FAILED)
    }

    /// Like [`get`](Self::get), for either kind of builder.
    pub async fn get_async(&self) -> &T {
        if let Initializer::Future(future) = &self.initializer {
            let mut future = future.lock().await;
            if self.value.get().is_none() {
                let value = future.as_mut().await;
                return self.value.get_or_init(|| value);
            }
        }
        self.get()
    }

    /// Like [`get_mut`](Self::get_mut). It holds no `&self` while it waits, so it is `Send` even if
    /// `T` is not `Sync`.
    pub async fn get_mut_async(&mut self) -> &mut T {
        if let (None, Initializer::Future(future)) = (self.value.get_mut(), &mut self.initializer) {
            self.value = OnceLock::from(future.get_mut().await);
        }
        self.get_mut()
    }

    /// Like [`into_inner`](Self::into_inner), for either kind of builder.
    pub async fn into_inner_async(mut self) -> T {
        self.get_mut_async().await;
        self.into_inner()
    }
}

impl<T> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lazy")
            .field("is_built", &self.value.get().is_some())
            .finish_non_exhaustive()
    }
}
