use check_sdks::S3_URL;
use futures_util::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::path::Path;
use object_store::{Certificate, ClientOptions, Error, ObjectStore, ObjectStoreExt};
use replay_runtime::http::Proxy;
use replay_runtime::{cassette, secret};

#[cassette("sdk/s3-object-store")]
#[tokio::test]
async fn object_store_writes_reads_and_lists_on_s3() -> crate::Result {
    let aws = super::s3::client("S3_SECRET")?;
    aws.create_bucket().bucket("reports").send().await?;

    let proxy = Proxy::start()?;
    let options = ClientOptions::new()
        .with_proxy_url(proxy.url())
        .with_root_certificate(Certificate::from_pem(proxy.ca_pem().as_bytes())?);
    let store = AmazonS3Builder::new()
        .with_client_options(options)
        .with_access_key_id(secret("S3_KEY_ID"))
        .with_secret_access_key(secret("S3_SECRET"))
        .with_region("us-east-1")
        .with_bucket_name("reports")
        .with_endpoint(S3_URL)
        .build()?;

    let path = Path::from("2026/march.csv");
    store.put(&path, "day,total\n1,40\n".into()).await?;
    assert_eq!(store.head(&path).await?.size, 15);
    assert_eq!(store.get_range(&path, 4..9).await?, "total");
    assert_eq!(store.get(&path).await?.bytes().await?, "day,total\n1,40\n");
    let listed: Vec<_> = store.list(None).try_collect().await?;
    assert_eq!(listed[0].location, path);
    store.delete(&path).await?;
    assert!(matches!(
        store.get(&path).await,
        Err(Error::NotFound { .. })
    ));
    Ok(())
}
