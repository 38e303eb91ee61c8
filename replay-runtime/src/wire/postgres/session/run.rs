//! Serving one connection, from its first byte to its end.

use std::sync::Arc;

use futures_util::FutureExt;

use super::client::{Client, End};
use super::copy::{Origin, send_with_copies};
use super::extended::Extended;
use super::startup::open;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind, printable};
use crate::net::Stream;
use crate::wire::postgres::database::{Cluster, Step, action};
use crate::wire::postgres::messages::{Backend, Connection, Frontend, Object, Status};
use crate::wire::protocol::Service;
use crate::wire::stand_in::StandIn;

pub(crate) fn service(broker: &Broker, stand_in: Arc<StandIn>) -> Service {
    let cluster = Cluster::new(broker, stand_in);
    Arc::new(move |stream| serve(stream, cluster.clone()).boxed())
}

async fn serve(stream: Stream, cluster: Arc<Cluster>) {
    let mut connection = Connection::new(stream);
    let refusal = match session(&mut connection, &cluster).await {
        Ok(()) | Err(End::Closed) => None,
        Err(End::Refused(error)) => Some(error),
        Err(End::Fault(error, fault)) => {
            cluster.stand_in.fault(*fault);
            Some(error)
        }
    };
    if let Some(error) = refusal {
        if let Backend::Error(error) = &error {
            let message = printable(error.get(b'M').unwrap_or_default());
            cluster
                .stand_in
                .tell(&format!("postgres session refused: {message}"));
        }
        error.write(&mut connection.output);
    }
    connection.close().await;
}

async fn session(connection: &mut Connection, cluster: &Arc<Cluster>) -> Result<(), End> {
    let database = open(connection, cluster).await?;
    let mut client = Client::new(connection, database);
    let mut extended = Extended::default();
    loop {
        if client.database.status() == Status::Idle {
            extended.end_transaction();
        }
        client.send_ready().await?;
        batch(&mut client, &mut extended).await?;
    }
}

/// Serves messages up to one after which the client is told that the server is ready.
async fn batch(client: &mut Client<'_>, extended: &mut Extended) -> Result<(), End> {
    let mut message = client.next_when_idle().await?;
    let is_health_check = match &message {
        Frontend::Query(sql) => sql.trim_matches([' ', ';']).is_empty(),
        message => *message == Frontend::Sync,
    };
    if is_health_check && let Some(farewell) = client.database.farewell().await {
        return client.send_reply(farewell).await;
    }
    loop {
        match message {
            Frontend::Terminate => return Err(End::Closed),
            Frontend::Sync => {
                extended.is_skipping = false;
                let reply = client.database.sync().await;
                return client.send_reply(reply).await;
            }
            _ if extended.is_skipping => {}
            Frontend::Query(sql) => return query(client, sql).await,
            Frontend::Parse(parse) => extended.parse(client, parse).await?,
            Frontend::Bind(bind) => extended.bind(client, bind).await?,
            Frontend::Execute { portal, limit } => extended.execute(client, portal, limit).await?,
            Frontend::Describe(Object::Portal, name) => {
                extended.describe_portal(client, name).await?
            }
            Frontend::Describe(_, name) => extended.describe_statement(client, &name).await?,
            Frontend::Close(object, name) => extended.close(client, object, name),
            Frontend::FunctionCall(_) => {
                let report = "Postgres's fast-path function calls can't be recorded. \
                              Call the function in SQL, as in SELECT lo_get($1).";
                let reply = client
                    .database
                    .refuse(Error::new(ErrorKind::Uninspectable, report))
                    .await;
                return client.send_reply(reply).await;
            }
            Frontend::Password(_) => {
                return Err(End::unrecordable("08P01", "no password was asked for"));
            }
            // Output is sent whenever the client is waited for. The rest follows a failed COPY.
            Frontend::Flush
            | Frontend::CopyData(_)
            | Frontend::CopyDone
            | Frontend::CopyFail(_) => {}
        }
        message = client.next().await?;
    }
}

async fn query(client: &mut Client<'_>, text: String) -> Result<(), End> {
    let sql = client.database.read_sql(text.clone()).await;
    let mut step = Step::new(action::QUERY, &sql, vec![Frontend::Query(text)]);
    step.ends_batch = true;
    let reply = client.call(step).await?;
    send_with_copies(client, &sql, reply, Origin::Query)
        .await
        .map(drop)
}
