use std::time::Duration;

use check_mysql::{pool_size, random_name, tea, url};
use futures_util::future::try_join_all;
use replay_runtime::{cassette, mysql};
use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlPoolOptions};
use sqlx::{
    AssertSqlSafe, Connection, Executor, MySqlConnection, MySqlPool, Result, Row, query, query_as,
    query_scalar,
};

const ADD: &str = "INSERT INTO teas (name) VALUES (?)";

/// A pool with verified TLS, for a new database with a random name.
pub async fn migrated() -> Result<MySqlPool> {
    let name = random_name();
    let mut admin = MySqlConnection::connect(&url("")).await?;
    admin
        .execute(AssertSqlSafe(format!("CREATE DATABASE {name}")))
        .await?;
    let options = MySqlPoolOptions::new().max_connections(pool_size());
    let pool = options
        .connect(&url(&format!("{name}?ssl-mode=verify_identity")))
        .await?;
    sqlx::migrate!().run(&pool).await?;
    Ok(pool)
}

fn number(error: &sqlx::Error) -> u16 {
    let error = error.as_database_error().unwrap();
    error.downcast_ref::<MySqlDatabaseError>().number()
}

#[cassette]
#[tokio::test]
async fn a_transaction_outlives_an_error_and_a_dropped_one_is_undone() -> Result<()> {
    let pool = migrated().await?;
    let mut outer = pool.begin().await?;
    assert_eq!(
        query(ADD)
            .bind(tea())
            .execute(&mut *outer)
            .await?
            .last_insert_id(),
        1
    );
    let mut inner = outer.begin().await?;
    assert_eq!(
        number(
            &query(ADD)
                .bind(tea())
                .execute(&mut *inner)
                .await
                .unwrap_err()
        ),
        1062
    );
    inner.rollback().await?;
    outer.commit().await?;

    let mut dropped = pool.begin().await?;
    query(ADD).bind("Oolong").execute(&mut *dropped).await?;
    drop(dropped);
    let names: Vec<String> = query_scalar("SELECT name FROM teas")
        .fetch_all(&pool)
        .await?;
    assert_eq!(names, [tea()]);
    Ok(())
}

#[cassette]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_share_a_pool() -> Result<()> {
    let pool = migrated().await?;
    for id in 1..=8 {
        query("INSERT INTO teas VALUES (?, ?, 0)")
            .bind(id)
            .bind(format!("tea {id}"))
            .execute(&pool)
            .await?;
    }
    let restock = async |pool: MySqlPool, id: i32| {
        let mut transaction = pool.begin().await?;
        let update = query("UPDATE teas SET stock = stock + ? WHERE id = ?");
        update
            .bind(id * 10)
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        let select = query_scalar::<_, i32>("SELECT stock FROM teas WHERE id = ?");
        assert_eq!(select.bind(id).fetch_one(&mut *transaction).await?, id * 10);
        transaction.commit().await
    };
    let tasks = (1..=8).map(|id| tokio::spawn(restock(pool.clone(), id)));
    try_join_all(tasks).await.unwrap().into_iter().collect()
}

#[cassette]
#[sqlx::test]
async fn the_test_macro_and_a_procedure_with_several_results(pool: MySqlPool) -> Result<()> {
    query(ADD).bind("Matcha").execute(&pool).await?;
    let mut connection = pool.acquire().await?;
    let rows = query("CALL restock(?, @total)")
        .bind(3)
        .fetch_all(&mut *connection)
        .await?;
    assert_eq!((rows[0].get(0), rows[1].get(0)), ("Matcha", 3_i64));
    assert_eq!(
        query_scalar::<_, i64>("SELECT @total + 0")
            .fetch_one(&mut *connection)
            .await?,
        3
    );
    Ok(())
}

#[cassette]
#[tokio::test]
async fn made_up_values_and_a_password_are_read_back() -> Result<()> {
    let mut connection = MySqlConnection::connect(&url("shop")).await?;
    connection
        .execute("CREATE TEMPORARY TABLE members (id binary(16), password text, score double)")
        .await?;
    let member = (
        fastrand::u128(..).to_be_bytes().to_vec(),
        format!("Pw-{:x}", fastrand::u64(1 << 63..)),
        0.5,
    );
    let insert = query("INSERT INTO members VALUES (?, ?, ?)");
    insert
        .bind(&member.0)
        .bind(&member.1)
        .bind(member.2)
        .execute(&mut connection)
        .await?;
    let select = query_as::<_, (Vec<u8>, String, f64)>("SELECT * FROM members WHERE id = ?");
    assert_eq!(
        select.bind(&member.0).fetch_one(&mut connection).await?,
        member
    );
    Ok(())
}

#[cassette]
#[tokio::test]
async fn a_wrong_password_is_refused_and_a_deadline_passes() -> Result<()> {
    let options: MySqlConnectOptions = url("shop").parse()?;
    let refusal = MySqlConnection::connect_with(&options.clone().password("wrong")).await;
    assert_eq!(number(&refusal.unwrap_err()), 1045);

    let mut connection = MySqlConnection::connect_with(&options).await?;
    let slow = connection.execute("SELECT SLEEP(0.4)");
    assert!(
        tokio::time::timeout(Duration::from_millis(100), slow)
            .await
            .is_err()
    );
    assert_eq!(
        query_scalar::<_, i64>("SELECT 6 * 7")
            .fetch_one(&mut connection)
            .await?,
        42
    );
    Ok(())
}

/// After a flush, MySQL needs the whole password: inside TLS, or else under its RSA key.
#[cassette]
#[tokio::test]
async fn a_server_of_the_tests_own_logs_in_with_and_without_tls() -> Result<()> {
    for mode in ["verify_identity", "disabled", "required", "disabled"] {
        let server = mysql::Server::start(&url(&format!("shop?ssl-mode={mode}"))).unwrap();
        MySqlConnection::connect(server.url())
            .await?
            .execute("FLUSH PRIVILEGES")
            .await?;
    }
    Ok(())
}
