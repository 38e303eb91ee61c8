//! A user's crate. The steps of `.ci` copy it out of the checkout and point it at a git URL or at
//! the packages.

/// The URL of the httpbin that is, or was, running.
pub fn httpbin() -> String {
    std::env::var("HTTPBIN").expect("HTTPBIN is the URL of an httpbin on loopback")
}
