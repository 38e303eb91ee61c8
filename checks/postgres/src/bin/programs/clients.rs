//! Running a program with real clients, each with its default timeouts.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use redis::aio::MultiplexedConnection;
use sqlx::postgres::PgPoolOptions;
use tokio_postgres::NoTls;

use crate::program::{Driver, Program, Service, Step, Verb};

pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// What each step has read, by its number.
pub type Trace = BTreeMap<u32, String>;

const GET: &str = "SELECT value FROM pairs WHERE key = $1 AND $2::text <> ''";
const PUT: &str = "INSERT INTO pairs (key, value) VALUES ($1, $2) \
                   ON CONFLICT (key) DO UPDATE SET value = excluded.value RETURNING value";
const APPEND: &str = "UPDATE pairs SET value = value || $2 WHERE key = $1 RETURNING value";
const DELETE: &str = "DELETE FROM pairs WHERE key = $1 AND $2::text <> '' RETURNING value";
const CREATE: &str = "INSERT INTO items DEFAULT VALUES RETURNING id";
const NAME: &str = "UPDATE items SET name = $1 WHERE id = $2";
const READ_NAME: &str = "SELECT name FROM items WHERE id = $1";

/// Where a program finds its services.
#[derive(Clone)]
pub struct Urls {
    pub postgres: String,
    pub redis: [String; 2],
    pub web: String,
}

#[derive(Clone)]
enum Database {
    Sqlx(sqlx::PgPool),
    Deadpool(deadpool_postgres::Pool),
    Shared(Arc<tokio_postgres::Client>),
}

#[derive(Clone)]
struct Clients {
    database: Database,
    redis: Vec<MultiplexedConnection>,
    http: reqwest::Client,
    web: String,
}

pub async fn run(program: &Program, urls: Urls, http: reqwest::Client) -> Result<Trace, Error> {
    let mut redis = Vec::new();
    for url in urls.redis {
        redis.push(
            redis::Client::open(url)?
                .get_multiplexed_async_connection()
                .await?,
        );
    }
    let database = Database::open(program.driver, &urls.postgres).await?;
    let clients = Clients {
        database,
        redis,
        http,
        web: urls.web,
    };
    let mut trace = Trace::new();
    for phase in &program.phases {
        let callers = phase
            .callers
            .iter()
            .map(|steps| clients.clone().take(steps.clone()));
        let traces = match phase.spawns {
            true => try_join_all(callers.map(tokio::spawn))
                .await?
                .into_iter()
                .collect(),
            false => try_join_all(callers).await,
        };
        trace.extend(traces?.into_iter().flatten());
    }
    Ok(trace)
}

impl Clients {
    async fn take(mut self, steps: Vec<Step>) -> Result<Trace, Error> {
        let mut trace = Trace::new();
        for step in steps {
            let result = match step.service {
                Service::Postgres => self.database.take(&step).await?,
                Service::Redis(server) => in_redis(&mut self.redis[server], &step).await?,
                Service::Web => self.on_the_web(&step).await?,
            };
            trace.insert(step.number, result);
        }
        Ok(trace)
    }

    async fn on_the_web(&self, step: &Step) -> Result<String, Error> {
        let call = async |method: &str, path: &str, body: String| -> Result<String, Error> {
            let request = self
                .http
                .request(method.parse()?, format!("{}/{path}", self.web));
            Ok(request
                .body(body)
                .send()
                .await?
                .error_for_status()?
                .text()
                .await?)
        };
        let (path, value) = (format!("pairs/{}", step.key), step.number.to_string());
        match step.verb {
            Verb::Get => call("GET", &path, String::new()).await,
            Verb::Put => call("PUT", &path, value).await,
            Verb::Append => call("PATCH", &path, value).await,
            Verb::Delete => call("DELETE", &path, String::new()).await,
            Verb::Batch => {
                call(
                    "PUT",
                    &path,
                    call("GET", &path, String::new()).await? + &value,
                )
                .await
            }
            Verb::Create => {
                let made: serde_json::Value =
                    call("POST", "items", String::new()).await?.parse()?;
                let path = format!("items/{}", made["id"]);
                call("PUT", &path, format!("{} {value}", step.key)).await?;
                call("GET", &path, String::new()).await
            }
        }
    }
}

async fn in_redis(connection: &mut MultiplexedConnection, step: &Step) -> Result<String, Error> {
    let command = |words: &[&str]| redis::cmd(words[0]).arg(&words[1..]).clone();
    let (key, value) = (&step.key[..], &step.number.to_string()[..]);
    let reply: redis::Value = match step.verb {
        Verb::Get => command(&["GET", key]).query_async(connection).await?,
        Verb::Put => {
            command(&["SET", key, value])
                .query_async(connection)
                .await?
        }
        Verb::Append => {
            command(&["APPEND", key, value])
                .query_async(connection)
                .await?
        }
        Verb::Delete => command(&["DEL", key]).query_async(connection).await?,
        Verb::Batch => {
            let mut pipeline = redis::pipe();
            pipeline
                .add_command(command(&["APPEND", key, value]))
                .add_command(command(&["GET", key]));
            pipeline.query_async(connection).await?
        }
        Verb::Create => {
            let id: i64 = command(&["INCR", "next"]).query_async(connection).await?;
            let item = format!("item:{id}");
            command(&["SET", &item, &format!("{key} {value}")])
                .exec_async(connection)
                .await?;
            command(&["GET", &item]).query_async(connection).await?
        }
    };
    Ok(format!("{reply:?}"))
}

impl Database {
    async fn open(driver: Driver, url: &str) -> Result<Self, Error> {
        Ok(match driver {
            Driver::Sqlx(size) => Self::Sqlx(
                PgPoolOptions::new()
                    .max_connections(size)
                    .connect(url)
                    .await?,
            ),
            Driver::Deadpool(size) => {
                let manager = deadpool_postgres::Manager::new(url.parse()?, NoTls);
                Self::Deadpool(
                    deadpool_postgres::Pool::builder(manager)
                        .max_size(size)
                        .build()?,
                )
            }
            Driver::Shared => {
                let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
                tokio::spawn(connection);
                Self::Shared(Arc::new(client))
            }
        })
    }

    async fn take(&self, step: &Step) -> Result<String, Error> {
        let value = step.number.to_string();
        let statements: &[&'static str] = match step.verb {
            Verb::Get => &[GET],
            Verb::Put => &[PUT],
            Verb::Append => &[APPEND],
            Verb::Delete => &[DELETE],
            Verb::Batch => &[GET, APPEND],
            Verb::Create => return self.create(&format!("{} {value}", step.key)).await,
        };
        let mut results = Vec::<Option<String>>::new();
        let query = |sql: &'static str| sqlx::query_scalar(sql).bind(&step.key).bind(&value);
        let parameters: &[&(dyn tokio_postgres::types::ToSql + Sync)] = &[&step.key, &value];
        let first = |row: Option<tokio_postgres::Row>| row.map(|own| own.get(0));
        match (self, statements) {
            (Self::Sqlx(pool), [only]) => results.push(query(only).fetch_optional(pool).await?),
            (Self::Sqlx(pool), _) => {
                let mut transaction = pool.begin().await?;
                for sql in statements {
                    results.push(query(sql).fetch_optional(&mut *transaction).await?);
                }
                transaction.commit().await?;
            }
            (Self::Deadpool(pool), [only]) => {
                results.push(first(pool.get().await?.query_opt(*only, parameters).await?))
            }
            (Self::Deadpool(pool), _) => {
                let mut client = pool.get().await?;
                let transaction = client.transaction().await?;
                for sql in statements {
                    results.push(first(transaction.query_opt(*sql, parameters).await?));
                }
                transaction.commit().await?;
            }
            (Self::Shared(client), _) => {
                for sql in statements {
                    results.push(first(client.query_opt(*sql, parameters).await?));
                }
            }
        }
        Ok(format!("{results:?}"))
    }

    async fn create(&self, name: &str) -> Result<String, Error> {
        let with_client = async |client: &tokio_postgres::Client| -> Result<String, Error> {
            let id: i32 = client.query_one(CREATE, &[]).await?.get(0);
            client.execute(NAME, &[&name, &id]).await?;
            Ok(client.query_one(READ_NAME, &[&id]).await?.try_get(0)?)
        };
        match self {
            Self::Sqlx(pool) => {
                let id: i32 = sqlx::query_scalar(CREATE).fetch_one(pool).await?;
                sqlx::query(NAME).bind(name).bind(id).execute(pool).await?;
                Ok(sqlx::query_scalar(READ_NAME)
                    .bind(id)
                    .fetch_one(pool)
                    .await?)
            }
            Self::Deadpool(pool) => with_client(&**pool.get().await?).await,
            Self::Shared(client) => with_client(client).await,
        }
    }
}
