use std::io::Write;
use std::process::{Command, Stdio};

use check_postgres::{reset, start};
use replay_runtime::cassette;

fn psql(url: &str, script: &str) -> String {
    let mut child = Command::new("psql")
        .args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only"])
        .args(["--set=ON_ERROR_STOP=1", url])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let input = child.stdin.as_mut().unwrap();
    input.write_all(script.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[cassette]
#[test]
fn a_script_copies_and_describes() {
    let script = r"
        CREATE TABLE psql.pets (id int PRIMARY KEY, name text);
        BEGIN;
        COPY psql.pets FROM STDIN (FORMAT csv);
1,Rex
2,Tom
\.
        COMMIT;
        SELECT * FROM psql.pets ORDER BY id;
        \d psql.pets
    ";
    let output = psql(&start(), &format!("{};{script}", reset("psql")));
    assert_eq!(
        output,
        "1|Rex\n2|Tom\nid|integer||not null|\nname|text|||\n"
    );
}

#[cassette]
#[test]
fn a_child_process_that_requires_tls_needs_no_adapter() {
    let url = std::env::var("DATABASE_URL").unwrap();
    let sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    assert_eq!(psql(&format!("{url}?sslmode=require"), sql), "t\n");
}

#[cassette]
#[test]
fn a_session_hears_itself_with_the_answer() {
    let output = psql(
        &start(),
        "LISTEN echo;\nNOTIFY echo, 'hello';\nSELECT 'next';",
    );
    assert!(output.contains(r#"with payload "hello""#), "{output}");
    assert!(output.ends_with("\nnext\n"), "{output}");
}
