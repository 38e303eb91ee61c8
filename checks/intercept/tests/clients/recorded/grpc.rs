use check_intercept::Word;
use check_intercept::shouter_client::ShouterClient;
use replay_runtime::cassette;
use tonic::transport::{ClientTlsConfig, Endpoint};

use crate::Result;

fn word(text: &str) -> Word {
    Word { text: text.into() }
}

async fn converse(endpoint: Endpoint) -> Result {
    let mut client = ShouterClient::new(endpoint.connect().await?);
    assert_eq!(client.shout(word("once")).await?.into_inner(), word("ONCE"));

    let (sender, words) = smol::channel::unbounded();
    sender.send(word("first")).await?;
    let mut replies = client.shout_each(words).await?.into_inner();
    assert_eq!(replies.message().await?, Some(word("FIRST")));
    sender.send(word("second")).await?;
    assert_eq!(replies.message().await?, Some(word("SECOND")));
    drop(sender);
    assert_eq!(replies.message().await?, None);
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn tonic_with_tls() -> Result {
    let tls = ClientTlsConfig::new().with_native_roots();
    converse(Endpoint::from_static("https://grpc.test:5443").tls_config(tls)?).await
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn tonic_without_tls() -> Result {
    converse(Endpoint::from_static("http://grpc.test:5080")).await
}
