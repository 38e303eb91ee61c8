//! Opening a session with the real server: TLS, then a password, MD5 or SCRAM.

use std::io;

use bytes::{BufMut, Bytes, BytesMut};
use futures_util::future::BoxFuture;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::net::Stream;
use crate::wire::call::Admitted;
use crate::wire::postgres::messages::{
    Backend, Connection, FieldWriter, Frontend, Opening, Startup,
};
use crate::wire::real_server::RealServer;

// The codes of a server's steps.
const ACCEPTED: u32 = 0;
const CLEARTEXT: u32 = 3;
const MD5: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

/// Reads only the one byte of the answer, so that no plain text is taken for a part of TLS.
pub(crate) fn request_tls(stream: &mut Stream) -> BoxFuture<'_, io::Result<bool>> {
    Box::pin(async {
        let mut request = BytesMut::new();
        Opening::TlsRequest.write(&mut request);
        stream.write_all(&request).await?;
        match stream.read_u8().await? {
            answer @ (b'S' | b'N') => Ok(answer == b'S'),
            _ => Err(io::Error::other("it does not speak Postgres's protocol")),
        }
    })
}

/// Cancels what one session of the real server is doing.
#[derive(Clone)]
pub(crate) struct Canceller {
    pub(super) server: RealServer,
    key: Bytes,
}

impl Canceller {
    /// A server never says how this went, so neither is a failure to reach it reported.
    pub(crate) async fn cancel(self) {
        if let Ok(mut connection) = self.server.connect().await.map(Connection::new) {
            Opening::Cancel(self.key).write(&mut connection.output);
            connection.closed(|| {}).await;
        }
    }

    /// The id of the session's process.
    pub(super) fn process(&self) -> Option<u32> {
        self.key.first_chunk().copied().map(u32::from_be_bytes)
    }
}

/// How far a login has come.
pub(crate) enum Progress {
    NeedsPassword,
    /// The server is ready, or has refused.
    Done,
}

/// A session that is being opened.
pub(crate) struct Login {
    pub(super) connection: Connection,
    pub(super) canceller: Canceller,
    pub(super) startup: Startup,
    user: String,
    pub(crate) password: Option<Bytes>,
    /// A step that is waiting for the password.
    step: Option<Backend>,
    /// Set until the server has proved that it knows the password too.
    scram: Option<ScramSha256>,
    /// The server's settings, notices and any error.
    pub(crate) greeting: Vec<Backend>,
}

impl Login {
    pub(crate) async fn start(
        _: &Admitted,
        server: RealServer,
        startup: Startup,
    ) -> io::Result<Self> {
        let mut connection = Connection::new(server.connect().await?);
        let user = startup.parameters.get("user").cloned().unwrap_or_default();
        let is_urls = server.user.as_ref().is_none_or(|own| *own == user);
        Opening::Startup(startup.clone()).write(&mut connection.output);
        Ok(Self {
            connection,
            startup,
            user,
            password: server.password.clone().filter(|_| is_urls),
            step: None,
            scram: None,
            greeting: Vec::new(),
            canceller: Canceller {
                server,
                key: Bytes::new(),
            },
        })
    }

    pub(crate) async fn advance(&mut self) -> io::Result<Progress> {
        loop {
            let message = match self.step.take() {
                Some(step) => step,
                None => self.connection.message(Backend::parse).await?,
            };
            match message {
                Backend::Authentication {
                    code: CLEARTEXT | MD5 | SASL,
                    ..
                } if self.password.is_none() => {
                    self.step = Some(message);
                    return Ok(Progress::NeedsPassword);
                }
                Backend::Authentication { code, data } => self.authenticate(code, &data)?,
                Backend::KeyData(key) => self.canceller.key = key,
                Backend::Ready(_) => return Ok(Progress::Done),
                Backend::Error(_) => {
                    self.greeting.push(message);
                    return Ok(Progress::Done);
                }
                _ => self.greeting.push(message),
            }
        }
    }

    fn authenticate(&mut self, code: u32, data: &[u8]) -> io::Result<()> {
        let password = self.password.as_deref().unwrap_or_default();
        let offers_scram = || {
            data.split(|byte| *byte == 0)
                .any(|it| it == SCRAM_SHA_256.as_bytes())
        };
        let mut reply = Vec::new();
        match (code, &mut self.scram, data.first_chunk()) {
            (ACCEPTED, None, _) => return Ok(()),
            (CLEARTEXT, None, _) => reply.put_string(password),
            (MD5, None, Some(salt)) => {
                reply.put_string(md5_hash(self.user.as_bytes(), password, *salt));
            }
            (SASL, None, _) if offers_scram() => {
                let scram = ScramSha256::new(password, ChannelBinding::unsupported());
                reply.put_string(SCRAM_SHA_256);
                reply.put_value(Some(scram.message()));
                self.scram = Some(scram);
            }
            (SASL_CONTINUE, Some(scram), _) => {
                scram.update(data)?;
                reply.put_slice(scram.message());
            }
            (SASL_FINAL, Some(scram), _) => {
                scram.finish(data)?;
                self.scram = None;
                return Ok(());
            }
            _ => {
                let problem = "it wants a login other than a password, MD5 or SCRAM-SHA-256";
                return Err(io::Error::other(problem));
            }
        }
        Frontend::Password(reply.into()).write(&mut self.connection.output);
        Ok(())
    }
}
