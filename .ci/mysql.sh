# Sourced by the steps that have real drivers record from one kind of server, which has a password
# and TLS, and replay without it.

# through_serve [OPTION...] has MariaDB's client ask `cargo cassette serve`.
through_serve() {
  cargo-cassette serve "$CASSETTE_DIR/serve.json" "$@" >"$scratch/url" 2>"$scratch/serve.log" &
  local server=$! answer
  wait_for serve grep '^mysql://' "$scratch/url"
  [[ $(cat "$scratch/url") =~ //(.*)@(.*):(.*)/(.*) ]]
  answer=$(mariadb --no-defaults --user "${BASH_REMATCH[1]}" --host "${BASH_REMATCH[2]}" \
    --port "${BASH_REMATCH[3]}" "${BASH_REMATCH[4]}" -Ne 'SELECT 6 * 7') || true
  kill -TERM $server
  wait $server && [ "$answer" = 42 ] || fail "the client got '$answer': $(cat "$scratch/serve.log")"
  rm "$scratch/url"
}

# check_drivers mariadb|mysql REPLAYS [CARGO_OPTION...]
check_drivers() {
  local package=(--manifest-path checks/Cargo.toml --package check-mysql "${@:3}") drivers suite
  need_cli
  drivers=$(test_program "${package[@]}" --test drivers)
  suite=$(test_program --test mysql)
  export CASSETTE_DIR=$scratch/$1 SSL_CERT_FILE=$scratch/ca.pem

  record() {
    start_mysql "$1"
    DATABASE_URL=$MYSQL_URL MYSQL_URL= RECORD=1 quietly "$drivers"
    RECORD=1 quietly "$suite" recorded::
    RECORD=1 through_serve --upstream "$MYSQL_URL?ssl-mode=verify_identity&ssl-ca=$scratch/ca.pem"
    expect_absent "$mysql_password" "$CASSETTE_DIR"
  }

  echo "--- $1: record"
  record "$1"
  cargo-cassette check "$CASSETTE_DIR"
  if grep -rlE 'CREATE TABLE teas|_migrations' "$CASSETTE_DIR/drivers" --exclude-dir set-up; then
    fail 'the cassettes above hold migrations, which are to be stored once'
  fi
  # The second time, sqlx is told that its own tables exist.
  DATABASE_URL=$MYSQL_URL RECORD=verify quietly "$drivers" --skip the_test_macro
  stop_servers

  echo "--- $1: a fresh server leaves every file untouched"
  expect_untouched record "$1"
  stop_servers
  unset MYSQL_URL

  echo "--- $1: replay, with no server"
  through_serve
  quietly "$suite"
  replay_on_pools "$2" "$drivers"

  echo "--- $1: each driver misses on a changed statement"
  local test
  for test in $("$drivers" --list --format terse a_transaction | sed 's/: test$//'); do
    if TEA=Ceylon "$drivers" --exact "$test" >"$scratch/output" 2>&1; then fail "$test passed"; fi
    grep -m1 -o 'cassette miss' "$scratch/output"
  done

  echo "--- $1: a sweep finds the double insert"
  expect_unsafe_retries 'planted::retries_after_any_error lost' "${package[@]}" --test drivers planted::
}
