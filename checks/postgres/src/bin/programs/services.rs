//! One worker's share of the real services, which it empties before each live run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::NoTls;

use crate::clients::{Error, Urls};

type Pages = Arc<Mutex<BTreeMap<String, String>>>;

pub struct Services {
    pub urls: Urls,
    runtime: Runtime,
    database: tokio_postgres::Client,
    redis: Vec<redis::Connection>,
    pages: Pages,
}

impl Services {
    pub fn open(worker: usize) -> Result<Self, Error> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let connect = async |url: &str| -> Result<tokio_postgres::Client, Error> {
            let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
            tokio::spawn(connection);
            Ok(client)
        };
        let owner_url = std::env::var("DATABASE_URL")?;
        let postgres = format!("{owner_url}_{worker}");
        let name = postgres.rsplit('/').next().unwrap_or_default().to_owned();
        let pages = Pages::default();
        let (database, web) = runtime.block_on(async {
            let owner = connect(&owner_url).await?;
            owner.batch_execute(&format!("DROP DATABASE IF EXISTS {name}")).await?;
            owner.batch_execute(&format!("CREATE DATABASE {name}")).await?;
            let database = connect(&postgres).await?;
            let schema = "CREATE TABLE pairs (key text PRIMARY KEY, value text); CREATE TABLE items (id serial, name text)";
            database.batch_execute(schema).await?;
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let web = format!("http://{}", listener.local_addr()?);
            let pages = pages.clone();
            tokio::spawn(async move {
                while let Ok((stream, _)) = listener.accept().await {
                    tokio::spawn(serve(stream, pages.clone()));
                }
            });
            Ok::<_, Error>((database, web))
        })?;
        let url = |name: &str| std::env::var(name).map(|url| format!("{url}/{worker}"));
        let urls = Urls {
            postgres,
            redis: [url("CACHE_URL")?, url("QUEUE_URL")?],
            web,
        };
        let redis = urls
            .redis
            .iter()
            .map(|url| redis::Client::open(&url[..])?.get_connection());
        Ok(Self {
            redis: redis.collect::<Result<_, _>>()?,
            urls,
            runtime,
            database,
            pages,
        })
    }

    /// Empties them, and gives what they held, apart from the ids that callers have raced for.
    pub fn drain(&mut self) -> Result<Vec<String>, Error> {
        let sql = "WITH p AS (DELETE FROM pairs RETURNING key || value), i AS (DELETE FROM items RETURNING name) \
                   SELECT * FROM p UNION ALL SELECT * FROM i UNION ALL SELECT setval('items_id_seq', 1, false)::text";
        let rows = self.runtime.block_on(self.database.query(sql, &[]))?;
        let mut state = Vec::from_iter(
            rows.iter()
                .filter_map(|row| row.get::<_, Option<String>>(0)),
        );
        let name = |key: &str| {
            key.trim_start_matches('/')
                .split([':', '/'])
                .filter(|own| own.parse::<u32>().is_err())
                .collect::<String>()
        };
        for (server, connection) in self.redis.iter_mut().enumerate() {
            for key in redis::cmd("KEYS")
                .arg("*")
                .query::<Vec<String>>(connection)?
            {
                let value: String = redis::cmd("GETDEL").arg(&key).query(connection)?;
                state.push(format!("{server} {} {value}", name(&key)));
            }
        }
        let pages = std::mem::take(&mut *self.pages.lock().unwrap());
        state.extend(
            pages
                .iter()
                .map(|(path, value)| format!("{} {value}", name(path))),
        );
        state.sort();
        Ok(state)
    }
}

/// Enough of HTTP/1.1 for reqwest's small requests.
async fn serve(stream: TcpStream, pages: Pages) -> Result<(), Error> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap_or("0").parse()?];
        stream.read_exact(&mut body).await?;
        let words = Vec::from_iter(head.split(' ').take(2));
        let text = answer(
            &mut pages.lock().unwrap(),
            words[0],
            words[1],
            String::from_utf8(body)?,
        );
        let response = format!(
            "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{text}",
            text.len()
        );
        stream.write_all(response.as_bytes()).await?;
    }
}

fn answer(pages: &mut BTreeMap<String, String>, method: &str, path: &str, body: String) -> String {
    let old = pages.get(path).cloned().unwrap_or_default();
    match method {
        "PUT" => drop(pages.insert(path.into(), body)),
        "PATCH" => drop(pages.insert(path.into(), old.clone() + &body)),
        "DELETE" => drop(pages.remove(path)),
        "POST" => {
            pages.insert(path.into(), old.clone() + "+");
            return format!("{{\"id\": {}}}", old.len() + 1);
        }
        _ => {}
    }
    old
}
