//! Stands for a user's production build. It prints how many roots each of its lists has.

fn main() {
    let old = old_roots::TLS_SERVER_ROOTS.len();
    println!("{old} {}", webpki_roots::TLS_SERVER_ROOTS.len());
}
