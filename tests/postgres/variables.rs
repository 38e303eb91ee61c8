//! libpq's variables fill the gaps of a URL. Each test runs again in a child, which has them.

use replay_runtime::Mode;
use tokio_postgres::NoTls;

use crate::fake::Fake;
use crate::rig::start_for;
use crate::support::authority::Authority;
use crate::support::child;
use crate::support::tape::Tape;

/// In the child, records a login to the URL that is its job.
async fn is_child() -> bool {
    let Some(url) = child::job() else {
        return false;
    };
    let broker = Tape::new().broker(Mode::Record);
    let _ = tokio_postgres::connect(&start_for(&broker, &url), NoTls).await;
    broker.finish().unwrap();
    true
}

#[tokio::test]
async fn variables_fill_the_gaps_of_a_url_and_no_more() {
    if is_child().await {
        return;
    }
    let [named, other] = [None, None].map(Fake::with_tls);
    let port = other.address.port().to_string();
    let variables = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "ada"),
        ("PGPASSWORD", "100%41"),
        ("PGDATABASE", "books"),
    ];
    for url in ["postgres://", "postgres://bo@localhost/db", &named.url()] {
        child::rerun(url, &variables);
    }
    assert_eq!(
        other.seen(),
        ["plain ada:100%41/books", "plain bo:100%41/db"]
    );
    assert_eq!(named.seen(), ["plain app:open-sesame/shop"]);
}

#[cfg(unix)]
#[tokio::test]
async fn pghost_may_be_the_folder_of_a_socket() {
    if is_child().await {
        return;
    }
    let fake = Fake::with_tls(None);
    let folder = tempfile::tempdir().unwrap();
    fake.also_at(&folder.path().join(".s.PGSQL.1"));
    let variables = [("PGHOST", folder.path().to_str().unwrap()), ("PGPORT", "1")];
    child::rerun("postgres://app:open-sesame@/shop", &variables);
    assert_eq!(fake.seen(), ["plain app:open-sesame/shop"]);
}

#[tokio::test]
async fn pgsslmode_and_pgsslrootcert_decide_which_server_gets_the_password() {
    if is_child().await {
        return;
    }
    let authority = Authority::new();
    let root = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&root, authority.pem()).unwrap();
    let root = root.path().to_str().unwrap();
    let stranger = Authority::new();
    for (mode, root, expected) in [
        ("require", "", [0, 1, 1]),
        ("require", root, [0, 0, 1]),
        ("verify-full", "", [0, 0, 0]),
        ("verify-full", root, [0, 0, 1]),
        ("prefer", root, [1, 1, 1]),
    ] {
        let logins = [None, Some(&stranger), Some(&authority)].map(|authority| {
            let fake = Fake::with_tls(authority.map(|it| it.certify("127.0.0.1")));
            child::rerun(&fake.url(), &[("PGSSLMODE", mode), ("PGSSLROOTCERT", root)]);
            fake.seen().len()
        });
        assert_eq!(logins, expected, "{mode} {root}");
    }
}

#[tokio::test]
async fn what_was_recorded_with_pgdatabase_replays_without_it() {
    let run = async |tape: &Tape, mode, url: &str| {
        let broker = tape.broker(mode);
        let connected = tokio_postgres::connect(&start_for(&broker, url), NoTls).await;
        broker.finish().unwrap();
        assert!(connected.is_ok());
    };
    let url = "postgres://app:open-sesame@127.0.0.1";
    if let Some(file) = child::job() {
        let tape = Tape::new();
        run(&tape, Mode::Record, url).await;
        return std::fs::write(file, tape.text()).unwrap();
    }
    let port = Fake::with_tls(None).address.port().to_string();
    let file = tempfile::NamedTempFile::new().unwrap();
    let variables = [("PGPORT", &*port), ("PGDATABASE", "books")];
    child::rerun(file.path().to_str().unwrap(), &variables);
    let tape = Tape::new().holding(std::fs::read(file).unwrap());
    run(&tape, Mode::Replay, url).await;
}
