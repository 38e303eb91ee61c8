//! Every public item, by its exact signature. A change that breaks these files breaks users.
//!
//! `tests/macros` does the same for the macros' options.

#![allow(clippy::type_complexity, reason = "the signatures are the point")]

mod broker;
mod exchange;
mod http;
mod mysql;
mod postgres;
mod redis;
mod smtp;
mod store;

/// Compiles only if each item has its signature.
macro_rules! signatures {
    ($($item:expr => $signature:ty;)*) => {
        $(const _: $signature = $item;)*
    };
}

/// Compiles only if each type has these traits.
macro_rules! implements {
    ($($($type:ty),+ => [$($traits:tt)+];)*) => {
        $(const _: () = {
            const fn check<T: $($traits)+>() {}
            $(check::<$type>();)+
        };)*
    };
}

use {implements, signatures};
