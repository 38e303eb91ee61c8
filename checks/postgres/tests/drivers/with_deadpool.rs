use check_postgres::{pool_size, reset, start};
use deadpool_postgres::{Manager, ManagerConfig, Pool, RecyclingMethod};
use futures_util::future::try_join_all;
use replay_runtime::cassette;
use tokio_postgres::NoTls;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

async fn square(pool: Pool, number: i32) -> Result {
    let mut client = pool.get().await?;
    let transaction = client.transaction().await?;
    let sql = "INSERT INTO deadpool.squares VALUES ($1::int * $1) RETURNING square";
    let insert = transaction.prepare_cached(sql).await?;
    let row = transaction.query_one(&insert, &[&number]).await?;
    assert_eq!(row.get::<_, i32>(0), number * number);
    Ok(transaction.commit().await?)
}

#[cassette]
#[tokio::test(flavor = "multi_thread")]
async fn twelve_tasks_share_a_pool() -> Result {
    let recycling_method = RecyclingMethod::Clean;
    let manager = Manager::from_config(start().parse()?, NoTls, ManagerConfig { recycling_method });
    let pool = Pool::builder(manager)
        .max_size(pool_size() as usize)
        .build()?;
    let table = "CREATE TABLE deadpool.squares (square int)";
    let schema = format!("{}; {table}", reset("deadpool"));
    pool.get().await?.batch_execute(&schema).await?;

    let tasks = (1..=12).map(|number| tokio::spawn(square(pool.clone(), number)));
    for result in try_join_all(tasks).await? {
        result?;
    }
    let sql = "SELECT sum(square) FROM deadpool.squares";
    let row = pool.get().await?.query_one(sql, &[]).await?;
    assert_eq!(row.get::<_, i64>(0), 650);
    Ok(())
}
