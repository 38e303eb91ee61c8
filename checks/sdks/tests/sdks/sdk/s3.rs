use std::time::Duration;

use aws_sdk_s3::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::primitives::ByteStream;
use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use check_sdks::S3_URL;
use replay_runtime::http::Proxy;
use replay_runtime::{cassette, secret};

pub fn client(secret_name: &str) -> crate::Result<aws_sdk_s3::Client> {
    let proxy = Proxy::start()?;
    let roots = TrustStore::empty().with_pem_certificate(proxy.ca_pem());
    let connector = Connector::builder()
        .proxy_config(ProxyConfig::all(proxy.url())?)
        .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
        .tls_context(TlsContext::builder().with_trust_store(roots).build()?)
        .build();
    let connector = SharedHttpConnector::new(connector);
    let config = aws_sdk_s3::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .http_client(http_client_fn(move |_, _| connector.clone()))
        .credentials_provider(Credentials::new(
            secret("S3_KEY_ID"),
            secret(secret_name),
            None,
            None,
            "test",
        ))
        .region(Region::new("us-east-1"))
        .endpoint_url(S3_URL)
        .force_path_style(true);
    Ok(aws_sdk_s3::Client::from_conf(config.build()))
}

#[cassette("sdk/s3")]
#[tokio::test]
async fn aws_sdk_puts_gets_and_lists() -> crate::Result {
    let s3 = client("S3_SECRET")?;
    let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    s3.create_bucket().bucket("photos").send().await?;
    s3.put_object()
        .bucket("photos")
        .key("2026/a b+é.raw")
        .body(bytes.clone().into())
        .send()
        .await?;
    // The SDK sends a file in `aws-chunked` form, with its checksum as a trailer.
    s3.put_object()
        .bucket("photos")
        .key("build.rs")
        .body(ByteStream::from_path("build.rs").await?)
        .send()
        .await?;

    let part = s3
        .get_object()
        .bucket("photos")
        .key("2026/a b+é.raw")
        .range("bytes=250-259")
        .send()
        .await?;
    assert_eq!(part.content_range(), Some("bytes 250-259/100000"));
    assert_eq!(part.body.collect().await?.to_vec(), bytes[250..260]);

    let file = s3
        .get_object()
        .bucket("photos")
        .key("build.rs")
        .send()
        .await?;
    assert_eq!(
        file.body.collect().await?.to_vec(),
        std::fs::read("build.rs")?
    );

    let listing = s3.list_objects_v2().bucket("photos").send().await?;
    let keys: Vec<_> = listing
        .contents()
        .iter()
        .filter_map(|object| object.key())
        .collect();
    assert_eq!(keys, ["2026/a b+é.raw", "build.rs"]);
    Ok(())
}

#[cassette("sdk/s3-wrong-secret")]
#[tokio::test]
async fn the_server_checks_signatures() -> crate::Result {
    let error = client("S3_WRONG_SECRET")?
        .list_buckets()
        .send()
        .await
        .unwrap_err();
    assert_eq!(error.code(), Some("SignatureDoesNotMatch"));
    Ok(())
}

#[cassette("sdk/s3-parts")]
#[tokio::test]
async fn aws_sdk_uploads_in_parts_presigns_and_deletes() -> crate::Result {
    let s3 = client("S3_SECRET")?;
    s3.create_bucket().bucket("films").send().await?;
    let id = s3
        .create_multipart_upload()
        .bucket("films")
        .key("a")
        .send()
        .await?
        .upload_id
        .ok_or("no upload id")?;
    let part = s3
        .upload_part()
        .bucket("films")
        .key("a")
        .upload_id(&id)
        .part_number(1);
    let etag = part
        .body(ByteStream::from_static(b"reel one"))
        .send()
        .await?
        .e_tag;
    let parts = CompletedMultipartUpload::builder().parts(
        CompletedPart::builder()
            .part_number(1)
            .set_e_tag(etag)
            .build(),
    );
    s3.complete_multipart_upload()
        .bucket("films")
        .key("a")
        .upload_id(id)
        .multipart_upload(parts.build())
        .send()
        .await?;

    let a_minute = PresigningConfig::expires_in(Duration::from_secs(60))?;
    let link = s3
        .get_object()
        .bucket("films")
        .key("a")
        .presigned(a_minute)
        .await?;
    assert_eq!(
        replay_runtime::http::client()
            .get(link.uri())
            .send()
            .await?
            .text()
            .await?,
        "reel one"
    );

    let head = || s3.head_object().bucket("films").key("a").send();
    assert_eq!(head().await?.content_length(), Some(8));
    s3.delete_object().bucket("films").key("a").send().await?;
    assert!(
        head()
            .await
            .unwrap_err()
            .into_service_error()
            .is_not_found()
    );
    Ok(())
}
