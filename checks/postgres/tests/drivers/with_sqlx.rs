use check_postgres::{MIGRATOR, pool_size, reset, start};
use futures_util::future::try_join_all;
use replay_runtime::{Broker, Mode, cassette};
use serde_json::{Value, json};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool, Postgres, Result};
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "tier", rename_all = "lowercase")]
enum Tier {
    Free,
    Gold,
}

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "channel", rename_all = "lowercase")]
enum Channel {
    Card,
    Wire,
}

/// A pool for a schema that has just been made and migrated.
async fn migrated(url: &str, schema: &str) -> Result<PgPool> {
    let mut connection = PgConnection::connect(url).await?;
    let sql = sqlx::raw_sql(AssertSqlSafe(reset(schema)));
    sql.execute(&mut connection).await?;
    let options = url.parse::<PgConnectOptions>()?;
    let options = options.options([("search_path", schema)]);
    let pool = PgPoolOptions::new().max_connections(pool_size());
    let pool = pool.connect_with(options).await?;
    MIGRATOR.run(&pool).await?;
    Ok(pool)
}

/// Opens an account and spends from it. Every third task then drops its transaction.
async fn open_account(pool: PgPool, id: i32) -> Result<()> {
    let tier = if id % 2 == 0 { Tier::Gold } else { Tier::Free };
    let mut transaction = pool.begin().await?;
    sqlx::query("INSERT INTO accounts (id, owner, tier, balance) VALUES ($1, $2, $3, 100)")
        .bind(id)
        .bind(format!("owner {id}"))
        .bind(tier)
        .execute(&mut *transaction)
        .await?;
    let sql = "UPDATE accounts SET balance = balance - $1 WHERE id = $1 RETURNING balance, tier";
    let spend = sqlx::query_as(sql).bind(id);
    let account: (i64, Tier) = spend.fetch_one(&mut *transaction).await?;
    assert_eq!(account, (100 - i64::from(id), tier));
    if id % 3 != 0 {
        transaction.commit().await?;
    }
    Ok(())
}

async fn count_accounts(pool: &PgPool) -> Result<i64> {
    let count = sqlx::query_scalar("SELECT count(*) FROM accounts");
    count.fetch_one(pool).await
}

#[cassette]
#[tokio::test(flavor = "multi_thread")]
async fn twelve_tasks_share_a_pool() -> Result<()> {
    let pool = migrated(&start(), "sqlx_pool").await?;
    let tasks = (1..=12).map(|id| tokio::spawn(open_account(pool.clone(), id)));
    for result in try_join_all(tasks).await.unwrap() {
        result?;
    }
    assert_eq!(count_accounts(&pool).await?, 8);
    Ok(())
}

#[cassette(generated = ["uuid"])]
#[tokio::test]
async fn a_new_id_and_a_document_come_back() -> Result<()> {
    let pool = migrated(&start(), "sqlx_values").await?;
    open_account(pool.clone(), 1).await?;
    let id = Uuid::new_v4();
    let details = json!({"note": "rent", "parts": [1, 2]});
    sqlx::query("INSERT INTO transfers (id, account, channel, details) VALUES ($1, 1, $2, $3)")
        .bind(id)
        .bind(Channel::Wire)
        .bind(&details)
        .execute(&pool)
        .await?;
    let sql = "SELECT t.id, details, ARRAY[channel, 'card'], tier \
               FROM transfers t JOIN accounts a ON a.id = account";
    let row: (Uuid, Value, Vec<Channel>, Tier) = sqlx::query_as(sql).fetch_one(&pool).await?;
    let channels = vec![Channel::Wire, Channel::Card];
    assert_eq!(row, (id, details, channels, Tier::Free));
    Ok(())
}

/// sqlx asks about a type once on each connection: by name to bind it, or by OID to read it.
#[cassette]
#[tokio::test]
async fn a_type_may_first_be_met_in_another_way_than_while_recording() -> Result<()> {
    let pool = migrated(&start(), "sqlx_types").await?;
    let mut connection = pool.acquire().await?;
    let bind = sqlx::query("SELECT $1 = 'gold'::tier").bind(Tier::Gold);
    bind.fetch_one(&mut *connection).await?;
    connection = renewed_in_replay(&pool, connection).await?;
    let read = sqlx::query_scalar("SELECT 'gold'::tier");
    let tier: Tier = read.fetch_one(&mut *connection).await?;
    assert_eq!(tier, Tier::Gold);

    let read = sqlx::query_scalar("SELECT ARRAY['wire'::channel]");
    let channels: Vec<Channel> = read.fetch_one(&mut *connection).await?;
    connection = renewed_in_replay(&pool, connection).await?;
    let bind = sqlx::query_scalar("SELECT cardinality($1)").bind(channels);
    let count: i32 = bind.fetch_one(&mut *connection).await?;
    assert_eq!(count, 1);
    Ok(())
}

async fn renewed_in_replay(
    pool: &PgPool,
    connection: PoolConnection<Postgres>,
) -> Result<PoolConnection<Postgres>> {
    if Broker::current().unwrap().mode() != Mode::Replay {
        return Ok(connection);
    }
    connection.close().await?;
    pool.acquire().await
}

#[cassette]
#[tokio::test]
async fn a_listener_hears_a_notification() -> Result<()> {
    let url = start();
    let mut listener = PgListener::connect(&url).await?;
    listener.listen("sqlx_events").await?;
    let mut connection = PgConnection::connect(&url).await?;
    let notify = sqlx::query("NOTIFY sqlx_events, 'paid'");
    notify.execute(&mut connection).await?;
    assert_eq!(listener.recv().await?.payload(), "paid");
    Ok(())
}

/// It connects to `DATABASE_URL` and makes a database before the body runs.
#[cassette]
#[sqlx::test(migrator = "MIGRATOR")]
async fn the_test_macro_of_sqlx_needs_no_adapter(pool: PgPool) -> Result<()> {
    open_account(pool.clone(), 1).await?;
    assert_eq!(count_accounts(&pool).await?, 1);
    Ok(())
}

/// The table is first written to before any other connection can see it.
#[cassette]
#[tokio::test]
async fn a_password_is_known_in_a_statement_that_lists_no_columns() -> Result<()> {
    let pool = migrated(&start(), "sqlx_unlisted").await?;
    let mut transaction = pool.begin().await?;
    let table = sqlx::raw_sql("CREATE TABLE logins (name text, password text UNIQUE)");
    table.execute(&mut *transaction).await?;
    // Replay would miss if this were matched as ordinary data.
    let is_replay = Broker::current().unwrap().mode() == Mode::Replay;
    let password = if is_replay {
        "Hw7nK2pXq9LmV4zT"
    } else {
        "Zr5tB8cYd3FgJ6sN"
    };
    let insert = |name| {
        sqlx::query("INSERT INTO logins VALUES ($1, $2)")
            .bind(name)
            .bind(password)
    };
    insert("ada").execute(&mut *transaction).await?;
    transaction.commit().await?;

    let error = insert("bob").execute(&pool).await.unwrap_err();
    assert!(error.as_database_error().unwrap().is_unique_violation());
    let read = sqlx::query_scalar("SELECT coalesce(password, '') FROM logins");
    let stored: String = read.fetch_one(&pool).await?;
    assert_eq!(stored, password);
    let mut connection = pool.acquire().await?;
    let mut copy = connection.copy_in_raw("COPY logins FROM STDIN").await?;
    copy.send(format!("eve\t{}\n", password.to_uppercase()).as_bytes())
        .await?;
    assert_eq!(copy.finish().await?, 1);
    Ok(())
}
