//! Steps that say all that a client can tell of a call, and nothing that differs between runs.

use std::error::Error;
use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, Identity};
use tokio::runtime::Runtime;
use tokio_rustls::rustls;

use super::steps::Outcome;

/// One for all steps, so that connections last.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static CLIENT: LazyLock<Client> = LazyLock::new(Client::new);

pub fn see(action: &str, url: &str) -> Outcome {
    let builder = Client::builder();
    let client = match action {
        "hurry" => builder
            .connect_timeout(Duration::from_millis(900))
            .build()?,
        "careless" => builder.tls_danger_accept_invalid_certs(true).build()?,
        "identified" => builder
            .identity(Identity::from_pem(&std::fs::read("client.pem")?)?)
            .build()?,
        _ => CLIENT.clone(),
    };
    let answer = RUNTIME.block_on(async {
        let response = client.get(url).send().await?;
        Ok(format!(
            "{:?} {}",
            response.version(),
            response.text().await?
        ))
    });
    answer.map_err(|error| describe(&error).into())
}

fn describe(error: &reqwest::Error) -> String {
    if !error.is_connect() {
        // Chance decides whether a client writes its request before it reads the server's refusal.
        return "request".into();
    }
    let mut cause: &(dyn Error + 'static) = error;
    while let Some(inner) = match cause.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => cause.source(),
    } {
        cause = inner;
    }
    let cause = match (cause.downcast_ref::<io::Error>(), cause.downcast_ref()) {
        _ if error.is_timeout() => "timeout".into(),
        (Some(error), _) => format!("{:?}", error.kind()),
        (_, Some(rustls::Error::InvalidCertificate(flaw))) => {
            format!("{flaw:?}").split(' ').next().unwrap().into()
        }
        _ => format!("{cause:?}"),
    };
    format!("connect: {cause}")
}
