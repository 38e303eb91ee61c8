//! A user of rustls with one provider, who adds replay-runtime. `.ci/steps/tls` runs it once for
//! each feature.

#[cfg(test)]
mod tests {
    use replay_runtime::cassette;
    use replay_runtime::http::{self, Server};
    use rustls::{ClientConfig, RootCertStore};

    type Result = std::result::Result<(), Box<dyn std::error::Error>>;

    /// rustls panics here if the build has both providers or none, unless someone has installed a
    /// default.
    #[expect(deprecated, reason = "users call it all the same")]
    fn own_config() -> ClientConfig {
        ClientConfig::builder()
            .with_root_certificates(RootCertStore::empty())
            .with_no_client_auth()
    }

    #[cassette("https")]
    #[tokio::test]
    async fn https_works_beside_the_users_own_rustls() -> Result {
        let upstream = std::env::var("HTTPBIN")?;
        let proxied = http::client()
            .get(format!("{upstream}/base64/cHJveHk="))
            .send()
            .await?;
        assert_eq!(proxied.text().await?, "proxy");
        let server = Server::start(&upstream)?;
        assert!(
            rustls::crypto::CryptoProvider::get_default().is_none(),
            "the library installed a provider"
        );

        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(own_config())
            .build()?;
        let served = client
            .get(format!("{}/base64/c2VydmVy", server.url()))
            .send()
            .await?;
        assert_eq!(served.text().await?, "server");
        Ok(())
    }
}
