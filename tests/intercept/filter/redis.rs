//! A Redis client is recorded with no new URL.

#[path = "../../redis/fake.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod fake;

use std::net::TcpListener;

use self::fake::{Fake, OK, bulk};
use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::authority::Authority;
use crate::support::text::assert_omits;

pub fn redis_is_recorded_without_its_address_or_its_password() {
    let package = Package::new();
    let fake = Fake::start(|command| match command {
        "GET name" => bulk("Ada"),
        _ => OK.into(),
    });
    let steps = format!("redis redis://:open-sesame@{}/1", fake.address);
    package
        .script(RECORD, &steps)
        .passes()
        .says("redis gave Ada.");
    assert_omits(package.cassette(), &["open-sesame", "127.0.0.1"]);

    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    for address in [fake.address, closed] {
        let steps = format!("redis redis://:other@{address}/1");
        package
            .script(REPLAY, &steps)
            .passes()
            .says("redis gave Ada.");
    }
    let steps = format!("redis redis://{}/1", fake.address);
    package
        .script(REPLAY, &steps)
        .fails()
        .says("logged in with a password while recording");
    let steps = format!("redis redis://:other@{}/2", fake.address);
    package.script(REPLAY, &steps).fails().says("cassette miss");
    assert_eq!(fake.seen(), ["AUTH open-sesame", "SELECT 1", "GET name"]);
}

pub fn health_checks_are_as_without_us() {
    let start = || {
        let mut has_answered = false;
        let fake = Fake::start(move |command| match command {
            "AUTH wrong" => "-WRONGPASS invalid username-password pair\r\n".into(),
            "SELECT 99" => "-ERR DB index is out of range\r\n".into(),
            "PING" if has_answered => fake::HANG_UP.into(),
            "PING" => "+PONG\r\n".into(),
            "GET name" => {
                has_answered = true;
                bulk("Ada")
            }
            _ => OK.into(),
        });
        let urls = [
            ":wrong@HOST",
            ":right@HOST/99",
            ":right@HOST",
            "localhost:1",
        ];
        let steps = urls
            .map(|url| format!("redis-health redis://{url}"))
            .join(", ");
        ((), steps.replace("HOST", &fake.address.to_string()))
    };
    let expected = ["WRONGPASS", "out of range", "PONG Ada closed", "refused"];
    crate::differences::is_as_without_us(&Package::new(), start, &expected);
}

pub fn a_redis_client_that_drops_tls_fails_unless_its_machine_has_turned_that_off() {
    let authority = Authority::new();
    let fake = Fake::with_tls(Some(authority.certify("localhost")), |_| bulk("Ada"));
    let package = Package::new();
    package.write("roots.pem", &authority.pem());
    let secure = format!("secure-redis {}", fake.address);
    for mode in [RECORD, REPLAY] {
        package.script(mode, &secure).passes().says("gave $");
    }
    let mut plain = package.script(REPLAY, &format!("redis {}", fake.url()));
    plain.fails().says("with TLS while recording");
    plain.env("REDIS_URL", fake.url()).passes().says("gave Ada");
}
