use std::time::Duration;

use check_sdks::calculator_client::CalculatorClient;
use check_sdks::{GRPC_URL, Number};
use futures_util::{StreamExt, TryStreamExt, stream};
use replay_runtime::cassette;
use replay_runtime::http::{Body, Layer};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;
use tonic::client::GrpcService;
use tonic::transport::Channel;
use tower::{BoxError, ServiceBuilder};

fn client()
-> CalculatorClient<impl GrpcService<tonic::body::Body, ResponseBody = Body, Error = BoxError>> {
    let channel = ServiceBuilder::new()
        .layer(Layer::new())
        .map_request(|request: http::Request<Body>| request.map(tonic::body::Body::new))
        .service(Channel::from_static(GRPC_URL).connect_lazy());
    CalculatorClient::with_origin(channel, http::Uri::from_static(GRPC_URL))
}

#[cassette("sdk/grpc-unary")]
#[tokio::test]
async fn tonic_makes_unary_calls() -> crate::Result {
    let mut client = client();
    assert_eq!(
        client.root(Number { value: 81 }).await?.into_inner().value,
        9
    );

    let status = client.root(Number { value: -1 }).await.unwrap_err();
    assert_eq!(
        (status.code(), status.message()),
        (Code::InvalidArgument, "below zero")
    );
    Ok(())
}

#[cassette("sdk/grpc-server-stream")]
#[tokio::test]
async fn tonic_reads_a_stream_to_its_trailers() -> crate::Result {
    let mut client = client();
    let numbers = client.count(Number { value: 2 }).await?.into_inner();
    assert_eq!(
        numbers
            .map_ok(|number| number.value)
            .try_collect::<Vec<_>>()
            .await?,
        [1, 2]
    );

    let mut numbers = client.count(Number { value: 9 }).await?.into_inner();
    for value in 1..=3 {
        assert_eq!(numbers.message().await?, Some(Number { value }));
    }
    let status = numbers.message().await.unwrap_err();
    assert_eq!(
        (status.code(), status.message()),
        (Code::OutOfRange, "too far")
    );
    Ok(())
}

#[cassette("sdk/grpc-client-stream")]
#[tokio::test]
async fn tonic_sends_a_stream() -> crate::Result {
    let numbers = stream::iter([1, 20, 300]).map(|value| Number { value });
    assert_eq!(client().sum(numbers).await?.into_inner().value, 321);
    Ok(())
}

#[cassette("sdk/grpc-both-ways")]
#[tokio::test]
async fn tonic_sends_each_message_after_the_last_reply() -> crate::Result {
    let (sender, receiver) = mpsc::channel(1);
    let mut totals = client()
        .total(ReceiverStream::new(receiver))
        .await?
        .into_inner();
    for (value, total) in [(5, 5), (5, 10), (7, 17)] {
        sender.send(Number { value }).await?;
        assert_eq!(totals.message().await?, Some(Number { value: total }));
    }
    drop(sender);
    assert_eq!(totals.message().await?, None);
    Ok(())
}

#[cassette("sdk/grpc-pace")]
#[tokio::test]
async fn the_pace_of_a_stream_does_not_matter() -> crate::Result {
    let is_recording = std::env::var_os("RECORD").is_some();
    for (first, is_slow) in [(1, is_recording), (10, !is_recording)] {
        let numbers = stream::iter([first, 2]).then(move |value| async move {
            if is_slow {
                tokio::time::sleep(Duration::from_millis(300)).await;
            }
            Number { value }
        });
        assert_eq!(client().sum(numbers).await?.into_inner().value, first + 2);
    }
    Ok(())
}
