//! Steps that log in to Postgres, or use a Unix socket.

use std::io::{Read, Write};
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

use super::steps::{Outcome, block_on};

pub fn take(action: &str, target: &str) -> Outcome {
    match action {
        "postgres" => block_on(log_in_with_verified_tls(target, false)),
        "direct-postgres" => block_on(log_in_with_verified_tls(target, true)),
        "plain-postgres" => {
            block_on(async { log_in(tokio::net::TcpStream::connect(target).await?).await })
        }
        "secure-redis" => block_on(async {
            let stream = tokio::net::TcpStream::connect(target).await?;
            let mut stream = secure(stream, Vec::new()).await?;
            stream
                .write_all(b"*2\r\n$3\r\nGET\r\n$4\r\nname\r\n")
                .await?;
            Ok(char::from(stream.read_u8().await?).into())
        }),
        "unix-postgres" => {
            block_on(async { log_in(tokio::net::UnixStream::connect(target).await?).await })
        }
        "unix" => {
            let mut stream = UnixStream::connect(target)?;
            stream.write_all(
                b"DELETE /containers/web HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n",
            )?;
            last_line(stream)
        }
        "unix-datagram" => Ok(UnixDatagram::unbound()?
            .send_to(b"hits:1|c", target)?
            .to_string()),
        "own-unix" => {
            let listener = UnixListener::bind("own.sock")?;
            let stream = UnixStream::connect(std::fs::canonicalize("own.sock")?)?;
            listener.accept()?.0.write_all(b"mine")?;
            last_line(stream)
        }
        _ => panic!("unknown step {action}"),
    }
}

fn last_line(mut stream: UnixStream) -> Outcome {
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    Ok(reply.lines().last().ok_or("no reply")?.into())
}

/// Does as `sslmode=verify-full` does for the host `localhost`, and perhaps `sslnegotiation=direct`.
async fn log_in_with_verified_tls(address: &str, is_direct: bool) -> Outcome {
    let mut stream = tokio::net::TcpStream::connect(address).await?;
    if !is_direct {
        stream.write_all(&[0, 0, 0, 8, 4, 210, 22, 47]).await?;
        if stream.read_u8().await? != b'S' {
            return Err("no TLS".into());
        }
    }
    let protocols = Vec::from_iter(is_direct.then(|| b"postgresql".to_vec()));
    log_in(secure(stream, protocols).await?).await
}

async fn secure(
    stream: tokio::net::TcpStream,
    protocols: Vec<Vec<u8>>,
) -> Result<impl AsyncRead + AsyncWrite + Unpin, Box<dyn std::error::Error>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        CertificateDer::pem_file_iter(std::env::var("SSL_CERT_FILE")?)?.flatten(),
    );
    let mut config =
        ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
    config.alpn_protocols = protocols;
    let connector = TlsConnector::from(Arc::new(config));
    Ok(connector.connect("localhost".try_into()?, stream).await?)
}

async fn log_in(stream: impl AsyncRead + AsyncWrite + Unpin) -> Outcome {
    let config: tokio_postgres::Config = "user=app password=open-sesame dbname=shop".parse()?;
    let _session = config.connect_raw(stream, tokio_postgres::NoTls).await?;
    Ok("a session".into())
}
