//! Each tool migrates a database of its own in each of three tests. `MIGRATIONS` says how many
//! migrations there are.

use std::{env, fs};

use replay_runtime::cassette;
use tempfile::TempDir;
use tokio_postgres::{Client, NoTls};
use uuid::Uuid;

/// The number and the SQL of each migration. The second only adds a row.
fn migrations() -> impl Iterator<Item = (usize, String)> {
    let count = env::var("MIGRATIONS").map_or(13, |own| own.parse().unwrap());
    (1..=count).map(|number| match number {
        2 => (number, "INSERT INTO table_1 (name) VALUES ('seed')".into()),
        _ => (
            number,
            format!("CREATE TABLE table_{number} (id serial, name text)"),
        ),
    })
}

/// A folder with a file for each migration.
fn folder(file: fn(usize) -> String) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (number, sql) in migrations() {
        let path = folder.path().join(file(number));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, sql).unwrap();
    }
    folder
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// The URL of a new database. `names` made-up values are sent first.
async fn new_database(names: usize) -> String {
    let url = env::var("DATABASE_URL").unwrap();
    let client = connect(&url).await;
    for _ in 0..names {
        client
            .execute("SELECT $1::text", &[&Uuid::new_v4().to_string()])
            .await
            .unwrap();
    }
    let name = Uuid::new_v4();
    client
        .batch_execute(&format!("CREATE DATABASE \"{name}\""))
        .await
        .unwrap();
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

async fn add_rows(url: &str, count: usize) {
    let client = connect(url).await;
    for id in (2..).take(count) {
        let sql = "INSERT INTO table_1 (name) VALUES ($1) RETURNING id";
        let row = client
            .query_one(sql, &[&Uuid::new_v4().to_string()])
            .await
            .unwrap();
        assert_eq!(row.get::<_, i32>(0), id);
    }
}

macro_rules! three_tests {
    () => {
        three_tests!(first, 0, 1);
        three_tests!(second, 0, 2);
        three_tests!(with_other_placeholders, 2, 1);
    };
    ($name:ident, $names:literal, $rows:literal) => {
        #[cassette]
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $name() {
            let url = new_database($names).await;
            migrate(&url).await;
            add_rows(&url, $rows).await;
        }
    };
}

mod with_sqlx {
    use sqlx::PgPool;
    use sqlx::migrate::Migrator;

    use super::*;

    pub(super) async fn migrate_pool(pool: &PgPool) {
        let folder = folder(|number| format!("{number}_step{number}.sql"));
        Migrator::new(folder.path())
            .await
            .unwrap()
            .run(pool)
            .await
            .unwrap();
    }

    async fn migrate(url: &str) {
        migrate_pool(&PgPool::connect(url).await.unwrap()).await;
    }

    three_tests!();
}

/// Its databases have the names of their tests, and so its locks are constants too.
mod with_sqlx_test {
    use sqlx::PgPool;

    use super::*;

    async fn count(pool: PgPool) -> i64 {
        with_sqlx::migrate_pool(&pool).await;
        sqlx::query_scalar("SELECT count(*) FROM table_1")
            .fetch_one(&pool)
            .await
            .unwrap()
    }

    #[cassette]
    #[sqlx::test(migrations = false)]
    async fn first(pool: PgPool) {
        assert_eq!(count(pool).await, 1);
    }

    #[cassette]
    #[sqlx::test(migrations = false)]
    async fn second(pool: PgPool) {
        assert_eq!(count(pool).await, 1);
    }
}

mod with_diesel {
    use diesel::{Connection, PgConnection};
    use diesel_migrations::{FileBasedMigrations, MigrationHarness};

    use super::*;

    async fn migrate(url: &str) {
        let folder = folder(|number| format!("step{number:02}_name/up.sql"));
        let source = FileBasedMigrations::from_path(folder.path()).unwrap();
        PgConnection::establish(url)
            .unwrap()
            .run_pending_migrations(source)
            .unwrap();
    }

    three_tests!();
}

mod with_refinery {
    use refinery::{Migration, Runner};

    use super::*;

    async fn migrate(url: &str) {
        let all = migrations().map(|(number, sql)| {
            Migration::unapplied(&format!("V{number}__step{number}"), &sql).unwrap()
        });
        Runner::new(&Vec::from_iter(all))
            .run_async(&mut connect(url).await)
            .await
            .unwrap();
    }

    three_tests!();
}

mod with_sea_orm {
    use sea_orm_migration::prelude::{
        DbErr, MigrationName, MigrationTrait, MigratorTrait, SchemaManager, async_trait,
    };
    use sea_orm_migration::sea_orm::{ConnectionTrait, Database, Statement};

    use super::*;

    struct Step(String, String);

    impl MigrationName for Step {
        fn name(&self) -> &str {
            &self.0
        }
    }

    #[async_trait::async_trait]
    impl MigrationTrait for Step {
        /// As a prepared statement, which is what sea-orm's builders make.
        async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
            let statement = Statement::from_string(manager.get_database_backend(), &self.1);
            manager
                .get_connection()
                .execute_raw(statement)
                .await
                .map(drop)
        }
    }

    struct Migrator;

    impl MigratorTrait for Migrator {
        fn migrations() -> Vec<Box<dyn MigrationTrait>> {
            let step = |(number, sql)| Box::new(Step(format!("step{number:02}"), sql)) as _;
            migrations().map(step).collect()
        }
    }

    async fn migrate(url: &str) {
        Migrator::up(&Database::connect(url).await.unwrap(), None)
            .await
            .unwrap();
    }

    three_tests!();
}
