use check_mysql::{pool_size, tea, url};
use futures_util::future::try_join_all;
use mysql_async::prelude::*;
use mysql_async::{Conn, Error, Opts, OptsBuilder, Pool, Result, Row, SslOpts, TxOpts, Value};
use replay_runtime::{cassette, mysql};

fn options() -> OptsBuilder {
    let url = url(&format!("shop?pool_min=1&pool_max={}", pool_size()));
    OptsBuilder::from_opts(Opts::from_url(&url).unwrap())
}

/// Makes a table anew, with no warning that depends on what was there.
async fn make(connection: &mut Conn, name: &str, columns: &str) -> Result<()> {
    let sql = format!("DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns})");
    connection
        .query_drop(format!("SET sql_notes = 0; {sql}; SET sql_notes = 1"))
        .await
}

#[cassette]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_transaction_for_each_task_of_a_pool_with_tls() -> Result<()> {
    let roots = std::path::PathBuf::from(std::env::var("SSL_CERT_FILE").unwrap());
    let pool =
        Pool::new(options().ssl_opts(SslOpts::default().with_root_certs(vec![roots.into()])));
    make(
        &mut pool.get_conn().await?,
        "orders",
        "id int PRIMARY KEY, tea text",
    )
    .await?;
    let order = async |pool: Pool, id: u32| {
        let mut transaction = pool.start_transaction(TxOpts::default()).await?;
        transaction
            .exec_drop("INSERT INTO orders (id, tea) VALUES (?, ?)", (id, tea()))
            .await?;
        if id.is_multiple_of(2) {
            transaction.commit().await
        } else {
            transaction.rollback().await
        }
    };
    let tasks = (1..=8).map(|id| tokio::spawn(order(pool.clone(), id)));
    try_join_all(tasks)
        .await
        .unwrap()
        .into_iter()
        .collect::<Result<()>>()?;
    let ids: Vec<u32> = pool
        .get_conn()
        .await?
        .query("SELECT id FROM orders ORDER BY id")
        .await?;
    assert_eq!(ids, [2, 4, 6, 8]);
    pool.disconnect().await
}

#[cassette]
#[tokio::test]
async fn each_kind_of_parameter_comes_back_in_both_formats() -> Result<()> {
    let mut connection = Conn::new(options()).await?;
    let columns =
        "a bigint, b bigint unsigned, c float, d double, e datetime(6), f time(6), g blob, h int";
    make(&mut connection, "kinds_async", columns).await?;
    let values = vec![
        Value::Int(i64::MIN),
        Value::UInt(u64::MAX),
        Value::Float(0.1),
        Value::Double(-2.5e-300),
        Value::Date(2001, 2, 3, 4, 5, 6, 7),
        Value::Time(true, 2, 3, 4, 5, 6),
        Value::Bytes(vec![0, 0xff]),
        Value::NULL,
    ];
    connection
        .exec_drop(
            "INSERT INTO kinds_async VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            values.clone(),
        )
        .await?;
    let row: Row = connection
        .exec_first("SELECT * FROM kinds_async", ())
        .await?
        .unwrap();
    assert_eq!(row.columns()[1].table_str(), "kinds_async");
    assert_eq!(row.unwrap(), values);
    let texts: Option<(u64, String, String)> = connection
        .query_first("SELECT b, e, f FROM kinds_async")
        .await?;
    assert_eq!(
        texts.unwrap(),
        (
            u64::MAX,
            "2001-02-03 04:05:06.000007".into(),
            "-51:04:05.000006".into()
        )
    );
    Ok(())
}

#[cassette]
#[tokio::test]
async fn several_results_end_in_an_error() -> Result<()> {
    // By default the driver asks for the server's socket, and would go there.
    let server = mysql::Server::start(&url("shop")).unwrap();
    let mut connection = Conn::from_url(server.url()).await?;
    let mut results = connection
        .query_iter("SELECT 1; SELECT 2 UNION SELECT 3; SELECT nothing")
        .await?;
    assert_eq!(results.collect::<u8>().await?, [1]);
    assert_eq!(results.collect::<u8>().await?, [2, 3]);
    assert!(matches!(results.collect::<u8>().await, Err(Error::Server(own)) if own.code == 1054));
    Ok(())
}

/// After a flush, MySQL needs the whole password, which the driver sends under the server's RSA key.
#[cassette]
#[tokio::test]
async fn a_login_without_tls() -> Result<()> {
    for sql in ["FLUSH PRIVILEGES", "DO 1", "DO 2"] {
        Conn::new(options()).await?.query_drop(sql).await?;
    }
    Ok(())
}
