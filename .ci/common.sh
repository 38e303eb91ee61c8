# Sourced by every step: strict mode, one target folder, a scratch folder, and servers that end
# with the step.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"

# One folder and one profile for all workspaces, so that a dependency is built once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
export CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0
unset RECORD CASSETTE_DIR
tools=$CARGO_TARGET_DIR/tools

scratch=$(mktemp -d)
servers=()
trap 'stop_servers; stop_postgres; rm -rf "$scratch"' EXIT

fail() {
  echo "error: $*" >&2
  exit 1
}

# The exit code of a step that could not run here.
SKIPPED=77

# skip REASON ends the step.
skip() {
  echo "skipped: $*"
  exit $SKIPPED
}

clippy() {
  cargo clippy "$@" -- -D warnings
}

# Puts `cargo cassette` on the path. The suite's build has it, and any other selection of packages
# or features would build the dependencies again.
need_cli() {
  cargo test --manifest-path "$root/Cargo.toml" --locked --quiet --no-run --test cli
  PATH=$CARGO_TARGET_DIR/debug:$PATH
}

# need PROGRAM [DEBIAN_PACKAGE]
need() {
  command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -y -qq "${2:-$1}"; }
}

need_nextest() {
  command -v cargo-nextest >/dev/null || cargo install --locked cargo-nextest
}

# need_rust VERSION [TARGET...] puts that Rust first on the path, with a target folder of its own.
need_rust() {
  local prefix=$tools/rust-$1 packages=("rust=$1") target
  for target in "$(rustc --print host-tuple)" "${@:2}"; do
    packages+=("rust-std-$target=$1")
  done
  # Its dependencies are a C compiler and a sysroot, and the system's will do.
  [ -x "$prefix/bin/cargo" ] ||
    micromamba create --quiet --yes --no-deps --prefix "$prefix" \
      --channel conda-forge "${packages[@]}"
  PATH=$prefix/bin:$PATH
  CARGO_TARGET_DIR=$CARGO_TARGET_DIR/rust-$1
  rustc --version | grep -F " $1."
}

# features_without FEATURE... prints every other public feature of the runtime.
features_without() {
  python3 "$root/.ci/manifests.py" public-features "$@"
}

# Provides $flask too.
need_httpbin() {
  flask=$tools/httpbin/bin/flask
  [ -x "$flask" ] && return
  python3 -m venv "$tools/httpbin"
  "$tools/httpbin/bin/pip" install --quiet httpbin==0.10.4
}

# start_server NAME COMMAND... logs to $scratch/NAME.log.
start_server() {
  # Emptied before the server starts, or `wait_for` could read an earlier server's log.
  : >"$scratch/$1.log"
  "${@:2}" >"$scratch/$1.log" 2>&1 &
  servers+=($!)
}

stop_servers() {
  for pid in "${servers[@]}"; do
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  servers=()
}

# wait_for NAME COMMAND... repeats the command until it succeeds.
wait_for() {
  for _ in {1..600}; do
    "${@:2}" >/dev/null 2>&1 && return
    sleep 0.2
  done
  tail -n 30 "$scratch/$1.log" >&2
  fail "$1 did not start"
}

# start_httpbin [FLASK_OPTION...] exports its URL as HTTPBIN.
start_httpbin() {
  need_httpbin
  # `flask run`, with room for the 1,500 connections that `parallel` opens at once. Its own queue of
  # 128 resets some.
  local main='import flask.cli, werkzeug.serving as s
s.BaseWSGIServer.request_queue_size = 4096
flask.cli.main()'
  start_server httpbin "$tools/httpbin/bin/python" -c "$main" \
    --app httpbin:app run --host 127.0.0.1 --port 0 "$@"
  wait_for httpbin grep 'Running on' "$scratch/httpbin.log"
  HTTPBIN=$(grep -Eom1 'https?://127.0.0.1:[0-9]+' "$scratch/httpbin.log")
  export HTTPBIN
}

# start_postgres starts a new cluster on loopback, with SCRAM and TLS, and exports DATABASE_URL.
start_postgres() {
  need pg_ctlcluster postgresql
  local programs port
  programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  postgres_password=$(openssl rand -hex 16)
  postgres_folder=$(mktemp -d)
  [ -f "$scratch/cert.pem" ] || make_certificates
  install -m 600 "$scratch/cert.pem" "$scratch/key.pem" "$postgres_folder"
  echo "$postgres_password" >"$postgres_folder/password"
  # Postgres refuses to run as root.
  local as_owner=(env --chdir "$postgres_folder")
  if [ "$(id -u)" = 0 ]; then
    chown -R postgres "$postgres_folder"
    as_owner+=(setpriv --reuid postgres --regid postgres --clear-groups)
  fi
  "${as_owner[@]}" "$programs/initdb" --pgdata data --username app --pwfile password \
    --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync >/dev/null
  pg_ctl=("${as_owner[@]}" "$programs/pg_ctl" --pgdata data --silent)
  "${pg_ctl[@]}" start --log log --options "-h 127.0.0.1 -p $port -k '' -c timezone=UTC \
    -c ssl=on -c ssl_cert_file=../cert.pem -c ssl_key_file=../key.pem"
  psql "postgres://app:$postgres_password@127.0.0.1:$port/postgres" -Xqc 'CREATE DATABASE shop'
  export DATABASE_URL=postgres://app:$postgres_password@127.0.0.1:$port/shop
}

stop_postgres() {
  [ -n "${postgres_folder:-}" ] || return 0
  "${pg_ctl[@]}" stop --mode immediate || true
  rm -rf "$postgres_folder"
  postgres_folder=
}

# start_mysql mariadb|mysql starts a new server on loopback, with TLS, and exports MYSQL_URL.
start_mysql() {
  local folder port options
  folder=$(mktemp -d -p "$scratch")
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  mysql_password=$(openssl rand -hex 16)
  need mariadb mariadb-client
  [ -f "$scratch/cert.pem" ] || make_certificates
  cat >"$folder/init.sql" <<SQL
CREATE DATABASE shop;
CREATE USER 'app'@'%' IDENTIFIED BY '$mysql_password';
GRANT ALL ON *.* TO 'app'@'%' WITH GRANT OPTION;
SQL
  options=(--no-defaults --datadir="$folder/data" --user="$(id -un)" --innodb-flush-log-at-trx-commit=0)
  if [ "$1" = mariadb ]; then
    need mariadbd mariadb-server
    quietly mariadb-install-db "${options[@]}" --skip-test-db
    options=(mariadbd "${options[@]}" --character-set-server=utf8mb4)
  else
    [ -x "$tools/mysql/bin/mysqld" ] ||
      micromamba create --quiet --yes --prefix "$tools/mysql" --channel conda-forge mysql-server
    options=("$tools/mysql/bin/mysqld" "${options[@]}" --mysqlx=OFF --skip-log-bin)
    quietly "${options[@]}" --initialize-insecure
  fi
  start_server mysql "${options[@]}" --bind-address=127.0.0.1 --port="$port" --skip-name-resolve \
    --socket="$folder/socket" --pid-file="$folder/pid" --init-file="$folder/init.sql" \
    --default-time-zone=+00:00 --ssl-cert="$scratch/cert.pem" --ssl-key="$scratch/key.pem"
  wait_for mysql grep "port: $port" "$scratch/mysql.log"
  export MYSQL_URL=mysql://app:$mysql_password@127.0.0.1:$port/shop
}

# start_mail_server starts aiosmtpd on loopback, and exports SMTP_URL (with STARTTLS) and SMTPS_URL.
start_mail_server() {
  need aiosmtpd python3-aiosmtpd
  [ -f "$scratch/cert.pem" ] || make_certificates
  mail_password=$(openssl rand -hex 16)
  start_server mail /usr/bin/python3 "$root/tests/smtp/server.py" \
    "$scratch/cert.pem" "$scratch/key.pem" "$mail_password"
  wait_for mail grep '^ports' "$scratch/mail.log"
  local ports
  read -ra ports < <(grep '^ports' "$scratch/mail.log")
  export SMTP_URL="smtp://app:$mail_password@127.0.0.1:${ports[1]}?tls=required"
  export SMTPS_URL="smtps://app:$mail_password@127.0.0.1:${ports[2]}"
}

# test_program CARGO_TEST_OPTION... builds one test program, and prints its path.
test_program() {
  cargo test --locked --no-run --message-format json-render-diagnostics "$@" |
    grep '"kind":\["test"\]' | grep -Po '"executable":"\K[^"]+'
}

# quietly COMMAND... shows its output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || { cat "$scratch/output"; fail "failed: $*"; }
}

# expect_untouched COMMAND... fails if it changes a file in $CASSETTE_DIR.
expect_untouched() {
  rm -rf "$scratch/before"
  cp -r "$CASSETTE_DIR" "$scratch/before"
  "$@"
  diff -ru "$scratch/before" "$CASSETTE_DIR"
}

# replay_on_pools COUNT COMMAND... runs it so often, with POOL_SIZE at 1, 5 and 12. Four run at once,
# which is quicker and loads the machine.
replay_on_pools() {
  local size lanes=() passed
  : >"$scratch/passed"
  for size in 5 5 1 12; do
    for _ in $(seq $(($1 / 4))); do
      log=$scratch/replay-$BASHPID
      POOL_SIZE=$size "${@:2}" >"$log" 2>&1 || { cat "$log"; break; }
      echo >>"$scratch/passed"
    done &
    lanes+=($!)
  done
  wait "${lanes[@]}"
  passed=$(wc -l <"$scratch/passed")
  echo "$passed of $1 replays passed"
  [ "$passed" = "$1" ]
}

# expect_unsafe_retries 'TEST FAULT...' SWEEP_OPTION... fails unless a sweep finds just those.
expect_unsafe_retries() {
  need jq
  cargo cassette faults --json "${@:2}" >"$scratch/findings.json" || true
  jq --raw-output '.findings[] | "\(.kind) \(.test) \(.fault)"' "$scratch/findings.json" | sort |
    diff -u <(sed 's/^/unsafe-retry /' <<<"$1") -
}

# Writes ca.pem to $scratch, and cert.pem and key.pem for 127.0.0.1 or for the given names.
make_certificates() {
  need openssl
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
  "${new[@]}" -subj '/CN=Test CA' -keyout "$scratch/ca-key.pem" -out "$scratch/ca.pem" 2>/dev/null
  "${new[@]}" -subj /CN=127.0.0.1 -keyout "$scratch/key.pem" -out "$scratch/cert.pem" \
    -CA "$scratch/ca.pem" -CAkey "$scratch/ca-key.pem" \
    -addext "subjectAltName=${1:-IP:127.0.0.1}" -addext basicConstraints=CA:FALSE 2>/dev/null
}

# expect_cassettes COUNT FOLDER
expect_cassettes() {
  local found
  found=$(find "$2" -name '*.json' | wc -l)
  [ "$found" = "$1" ] || fail "expected $1 cassettes in $2, found $found"
}

# expect_absent TEXT FOLDER
expect_absent() {
  if grep -rlF -- "$1" "$2"; then fail "a secret was stored in the files above"; fi
}
