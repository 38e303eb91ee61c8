//! Opening a session with the real server: TLS, then a password, MD5 or SCRAM.

use std::io;
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};

use crate::net::{Dialer, unverified};
use crate::wire::postgres::messages::{
    Backend, Connection, FieldWriter, Frontend, Opening, Startup,
};
use crate::wire::postgres::url::{SslMode, Url};

// The codes of a server's steps.
const ACCEPTED: u32 = 0;
const CLEARTEXT: u32 = 3;
const MD5: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

/// A server, and the means to reach it.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) url: Url,
    pub(crate) dialer: Arc<Dialer>,
}

impl Endpoint {
    async fn connect(&self) -> io::Result<Connection> {
        let Url { host, port, .. } = &self.url;
        #[cfg(unix)]
        if host.starts_with('/') && self.url.host_address.is_none() {
            let path = format!("{host}/.s.PGSQL.{port}");
            return Ok(Connection::new(
                tokio::net::UnixStream::connect(path).await?,
            ));
        }
        let address = self.url.host_address.as_ref().unwrap_or(host);
        let mut connection = Connection::new(self.dialer.connect(address, *port).await?);
        match self.url.ssl_mode {
            SslMode::Disable => return Ok(connection),
            SslMode::Prefer if !unverified::is_available() => return Ok(connection),
            _ => {}
        }
        Opening::TlsRequest.write(&mut connection.output);
        let has_tls = match connection.byte().await? {
            b'S' => true,
            b'N' => false,
            _ => return Err(io::Error::other("it does not speak Postgres's protocol")),
        };
        let stream = connection.into_io().await?;
        Ok(match (self.url.ssl_mode, has_tls) {
            (SslMode::Prefer, false) => Connection::new(stream),
            (_, false) => return Err(io::Error::other("it has no TLS, which sslmode requires")),
            (SslMode::Verify, true) => {
                Connection::new(self.dialer.secure(stream, host, &[]).await?)
            }
            (_, true) => Connection::new(unverified::encrypt(stream, host).await?),
        })
    }
}

/// Cancels what one session of the real server is doing.
#[derive(Clone)]
pub(crate) struct Canceller {
    endpoint: Endpoint,
    key: Bytes,
}

impl Canceller {
    /// A server never says how this went, so neither is a failure to reach it reported.
    pub(crate) async fn cancel(self) {
        if let Ok(mut connection) = self.endpoint.connect().await {
            Opening::Cancel(self.key).write(&mut connection.output);
            connection.closed().await;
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
    user: String,
    pub(crate) password: Option<String>,
    /// A step that is waiting for the password.
    step: Option<Backend>,
    /// Set until the server has proved that it knows the password too.
    scram: Option<ScramSha256>,
    /// The server's settings, notices and any error.
    pub(crate) greeting: Vec<Backend>,
}

impl Login {
    pub(crate) async fn start(endpoint: Endpoint, startup: Startup) -> io::Result<Self> {
        let mut connection = endpoint.connect().await?;
        let user = startup.parameters.get("user").cloned().unwrap_or_default();
        let is_urls = endpoint.url.user.as_ref().is_none_or(|own| *own == user);
        Opening::Startup(startup).write(&mut connection.output);
        Ok(Self {
            connection,
            user,
            password: endpoint.url.password.clone().filter(|_| is_urls),
            step: None,
            scram: None,
            greeting: Vec::new(),
            canceller: Canceller {
                endpoint,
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
        let password = self.password.as_deref().unwrap_or_default().as_bytes();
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
