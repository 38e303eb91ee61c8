use check_mysql::{pool_size, random_name, tea, url};
use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::r2d2::{ConnectionManager, Pool};
use diesel::result::{DatabaseErrorKind, Error};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use replay_runtime::cassette;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Tea = (i64, String, Option<f64>, Option<Vec<u8>>);

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("diesel");

diesel::table! {
    teas (id) {
        id -> BigInt,
        name -> Text,
        price -> Nullable<Double>,
        leaf -> Nullable<Blob>,
    }
}

fn add(connection: &mut MysqlConnection, name: &str) -> QueryResult<usize> {
    let values = (
        teas::name.eq(name),
        teas::price.eq(2.5),
        teas::leaf.eq(vec![0xff; 3]),
    );
    diesel::insert_into(teas::table)
        .values(values)
        .execute(connection)
}

#[cassette]
#[test]
fn a_transaction_that_is_nested_fails_alone() -> Result {
    let name = random_name();
    MysqlConnection::establish(&url("shop"))?.batch_execute(&format!("CREATE DATABASE {name}"))?;
    let manager =
        ConnectionManager::<MysqlConnection>::new(url(&format!("{name}?ssl_mode=required")));
    let pool = Pool::builder().max_size(pool_size()).build(manager)?;
    pool.get()?.run_pending_migrations(MIGRATIONS)?;

    pool.get()?.transaction(|connection| {
        add(connection, &tea())?;
        let again = connection.transaction(|connection| add(connection, &tea()));
        assert!(matches!(
            again,
            Err(Error::DatabaseError(DatabaseErrorKind::UniqueViolation, _))
        ));
        add(connection, "Oolong")
    })?;
    let all: Vec<Tea> = teas::table.order(teas::id).load(&mut pool.get()?)?;
    assert_eq!(all[0], (1, tea(), Some(2.5), Some(vec![0xff; 3])));
    assert_eq!(all.len(), 2);
    Ok(())
}
