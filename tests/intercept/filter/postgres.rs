//! A client of Postgres is shown the TLS that the real server has, and decides for itself.

use crate::child::Expect;
use crate::fake_postgres::Fake;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::authority::Authority;

pub fn a_client_that_demands_verified_tls_logs_in_only_to_a_trusted_server() {
    let [trusted, stranger] = [(); 2].map(|()| Authority::new());
    for (authority, answer, logins) in [
        (None, "postgres failed: no TLS", &[][..]),
        (Some(&stranger), "UnknownIssuer", &[]),
        (
            Some(&trusted),
            "postgres gave a session.",
            &["tls app:open-sesame/shop"],
        ),
    ] {
        let fake = Fake::with_tls(authority.map(|it| it.certify("localhost")));
        let package = Package::new();
        package.write("roots.pem", &trusted.pem());
        let steps = format!("postgres {}", fake.address);
        package.script(RECORD, &steps).passes().says(answer);
        package.script(REPLAY, &steps).passes().says(answer);
        assert_eq!(fake.seen(), logins);
    }
}

pub fn a_client_may_start_with_the_handshake() {
    let authority = Authority::new();
    let fake = Fake::with_tls(Some(authority.certify("localhost")));
    let package = Package::new();
    package.write("roots.pem", &authority.pem());
    let steps = format!("direct-postgres {}", fake.address);
    for mode in [RECORD, REPLAY] {
        package.script(mode, &steps).passes().says("gave a session");
    }
    assert_eq!(fake.seen(), ["direct app:open-sesame/shop"]);
}

pub fn a_client_that_drops_tls_fails_unless_its_machine_has_turned_that_off() {
    let authority = Authority::new();
    let fake = Fake::with_tls(Some(authority.certify("localhost")));
    let package = Package::new();
    package.write("roots.pem", &authority.pem());
    let [secure, plain] =
        ["postgres", "plain-postgres"].map(|own| format!("{own} {}", fake.address));
    package.script(RECORD, &secure).passes();
    let with_mode = |mode| {
        let url = format!("postgres://{}/shop?sslmode={mode}", fake.address);
        let mut replay = package.script(REPLAY, &plain);
        replay.env("DATABASE_URL", url);
        replay
    };
    with_mode("prefer").fails().says("with TLS while recording");
    with_mode("disable").passes().says("gave a session");

    let both = format!("{secure}, {plain}");
    package.script(RECORD, &both).passes();
    package.script(REPLAY, &both).passes();
}
