//! The extended protocol: prepared statements and portals. Their names are never stored.

use std::collections::HashMap;
use std::sync::Arc;

use super::client::{Client, End};
use super::copy::{Origin, send_with_copies};
use crate::wire::postgres::database::{Reply, Sql, Step, action};
use crate::wire::postgres::entry::{Formats, Parameters, types_text};
use crate::wire::postgres::messages::{Backend, Bind, Frontend, Object, Parse};
use crate::wire::postgres::types::Type;

// Request headers.

/// The parameter types that the client has stated.
const TYPES: &str = "types";
/// The most rows that the client asks for.
const LIMIT: &str = "limit";
/// How many times the portal has been read before.
const PART: &str = "part";

/// A prepared statement.
struct Statement {
    sql: Sql,
    types: Vec<Type>,
    parameters: Parameters,
    /// `RowDescription` or `NoData`.
    description: Backend,
}

/// A statement with its parameters.
struct Portal {
    statement: Arc<Statement>,
    bind: Bind,
    description: Backend,
    reads: u32,
}

/// A session's statements and portals.
#[derive(Default)]
pub(super) struct Extended {
    statements: HashMap<String, Arc<Statement>>,
    portals: HashMap<String, Portal>,
    /// After an error, all is ignored until a Sync.
    pub(super) is_skipping: bool,
}

impl Extended {
    pub(super) async fn parse(&mut self, client: &mut Client<'_>, parse: Parse) -> Result<(), End> {
        let name = parse.name.clone();
        let sql = client.database.read_sql(parse.sql.clone()).await;
        let stated: Vec<_> = parse.types.iter().copied().map(Type::from_oid).collect();
        let describe = Frontend::Describe(Object::Statement, name.clone());
        let mut step = Step::new(
            action::DESCRIBE,
            &sql,
            vec![Frontend::Parse(parse), describe],
        );
        if stated.iter().any(|ty| ty.oid() != 0) {
            step.headers.append(TYPES, types_text(&stated));
        }
        let mut reply = client.call(step).await?;
        if !reply.has_error() && !reply.is_broken {
            let types = reply.take_parameter_types();
            let statement = Statement {
                parameters: Parameters::new(sql.listed(), &types, client.database.is_newest()),
                description: reply.take_description(),
                types,
                sql,
            };
            self.statements.insert(name, Arc::new(statement));
            reply.messages.push(Backend::ParseComplete);
        }
        self.send(client, reply).await
    }

    /// A Bind is one call with the Execute that follows it, as nearly always one does.
    pub(super) async fn bind(&mut self, client: &mut Client<'_>, bind: Bind) -> Result<(), End> {
        let Some(statement) = self.statements.get(&bind.statement).cloned() else {
            return self.fail(client, no_statement(&bind.statement)).await;
        };
        if bind.values.len() != statement.types.len() {
            let message = format!(
                "bind message supplies {} parameters, but prepared statement \"{}\" requires {}",
                bind.values.len(),
                bind.statement,
                statement.types.len()
            );
            return self.fail(client, Backend::error("08P01", message)).await;
        }
        let describe = Frontend::Describe(Object::Portal, bind.portal.clone());
        let describes = *client.peek(0).await? == describe;
        let limit = match client.peek(describes.into()).await? {
            Frontend::Execute { portal, limit } if *portal == bind.portal => Some(*limit),
            _ => None,
        };
        for _ in 0..u8::from(describes) + u8::from(limit.is_some()) {
            client.next().await?;
        }
        let mut step = statement.call(&bind, vec![Frontend::Bind(bind.clone()), describe]);
        step.formats = Formats::Binding(&bind.result_formats);
        match limit {
            Some(limit) => add_execute(&mut step, &bind.portal, limit),
            None => step.action = action::BIND,
        }
        let mut reply = finish(client, step).await?;
        let description = reply.take_description();
        if describes && reply.messages.first() == Some(&Backend::BindComplete) {
            reply.messages.insert(1, description.clone());
        }
        self.is_skipping = send_with_copies(client, &statement.sql, reply, Origin::Execute).await?;
        let portal = Portal {
            statement,
            description,
            reads: limit.is_some().into(),
            bind,
        };
        self.portals.insert(portal.bind.portal.clone(), portal);
        Ok(())
    }

    pub(super) async fn execute(
        &mut self,
        client: &mut Client<'_>,
        name: String,
        limit: u32,
    ) -> Result<(), End> {
        let describe = vec![Frontend::Describe(Object::Portal, name.clone())];
        let cursor = Sql::label(name.clone());
        let mut step = match self.portals.get_mut(&name) {
            Some(portal) => {
                let mut step = portal.statement.call(&portal.bind, describe);
                portal.reads += 1;
                step.headers.append(PART, portal.reads.to_string());
                step
            }
            None => Step::new(action::EXECUTE, &cursor, describe),
        };
        add_execute(&mut step, &name, limit);
        let sql = step.sql;
        let mut reply = finish(client, step).await?;
        reply.take_description();
        self.is_skipping = send_with_copies(client, sql, reply, Origin::Execute).await?;
        Ok(())
    }

    pub(super) async fn describe_statement(
        &mut self,
        client: &mut Client<'_>,
        name: &str,
    ) -> Result<(), End> {
        let Some(statement) = self.statements.get(name) else {
            return self.fail(client, no_statement(name)).await;
        };
        client.send(&Backend::ParameterDescription(statement.types.clone()));
        client.send(&statement.description);
        Ok(())
    }

    pub(super) async fn describe_portal(
        &mut self,
        client: &mut Client<'_>,
        name: String,
    ) -> Result<(), End> {
        if let Some(portal) = self.portals.get(&name) {
            client.send(&portal.description);
            return Ok(());
        }
        let cursor = Sql::label(name.clone());
        let describe = vec![Frontend::Describe(Object::Portal, name)];
        let reply = finish(client, Step::new(action::CURSOR, &cursor, describe)).await?;
        self.send(client, reply).await
    }

    pub(super) fn close(&mut self, client: &mut Client<'_>, object: Object, name: String) {
        match object {
            Object::Statement => drop(self.statements.remove(&name)),
            Object::Portal => drop(self.portals.remove(&name)),
        }
        client.database.close(object, name);
        client.send(&Backend::CloseComplete);
    }

    /// Portals last only as long as their transaction.
    pub(super) fn end_transaction(&mut self) {
        self.portals.clear();
    }

    async fn fail(&mut self, client: &mut Client<'_>, error: Backend) -> Result<(), End> {
        let reply = client.database.fail(error).await;
        self.send(client, reply).await
    }

    async fn send(&mut self, client: &mut Client<'_>, reply: Reply) -> Result<(), End> {
        self.is_skipping = reply.has_error();
        client.send_reply(reply).await
    }
}

impl Statement {
    fn call<'a>(&'a self, bind: &'a Bind, messages: Vec<Frontend>) -> Step<'a> {
        Step {
            body: self.parameters.body(bind),
            parameters: Some(&self.parameters),
            formats: Formats::Bound(&bind.result_formats),
            ..Step::new(action::EXECUTE, &self.sql, messages)
        }
    }
}

fn add_execute(step: &mut Step<'_>, portal: &str, limit: u32) {
    let portal = portal.to_owned();
    step.messages.push(Frontend::Execute { portal, limit });
    if limit > 0 {
        step.headers.append(LIMIT, limit.to_string());
    }
}

/// Makes a call, with the Sync that follows it, since that may commit and so fail. A server may
/// or may not answer a Sync behind a COPY, so that one is left for later.
async fn finish(client: &mut Client<'_>, mut step: Step<'_>) -> Result<Reply, End> {
    if !step.sql.is_copy() && client.syncs_next().await? {
        step.then_sync();
    }
    client.call(step).await
}

fn no_statement(name: &str) -> Backend {
    Backend::error(
        "26000",
        format!("prepared statement \"{name}\" does not exist"),
    )
}
