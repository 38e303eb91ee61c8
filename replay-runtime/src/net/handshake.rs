//! Our side of a handshake with a real server, and what it shows of that server.

#![cfg_attr(not(feature = "intercept"), allow(dead_code))]

use std::io;
use std::sync::{Arc, OnceLock};

use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::client::{ResolvesClientCert, Resumption};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::sign::CertifiedKey;
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
};

use super::dialer::Dialer;
use super::endpoint::Stream;
use super::tls::provider;
use super::trust::Identity;
use super::verifier::ServiceVerifier;

/// What is wrong with a server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Flaw {
    Untrusted,
    Expired,
    NotYetValid,
    WrongName,
    /// Its client has named no host, and it is for one of the host's names, but not its address.
    NotForAddress,
}

/// One handshake.
pub(crate) struct Handshake {
    config: ClientConfig,
    pub(crate) findings: Arc<Findings>,
}

/// Answers rustls's questions during a handshake, and keeps what they show.
#[derive(Debug)]
pub(crate) struct Findings {
    /// The certificate must be for one of these. The first is sent.
    names: Vec<ServerName<'static>>,
    /// Without one, no certificate is trusted.
    verifier: Result<Arc<ServiceVerifier>, String>,
    schemes: Vec<SignatureScheme>,
    accepts_any_certificate: bool,
    identities: Vec<Arc<CertifiedKey>>,
    pub(crate) flaw: OnceLock<Flaw>,
    pub(crate) asks_for_certificate: OnceLock<()>,
    pub(crate) protocol: OnceLock<Vec<u8>>,
}

impl Dialer {
    /// Starts TLS on `stream`, offering the protocols `alpn`, and verifies that the peer is `host`.
    pub(crate) async fn secure(
        &self,
        stream: Stream,
        host: &str,
        alpn: &[&str],
    ) -> io::Result<Stream> {
        let alpn = alpn.iter().map(|name| name.as_bytes().to_vec()).collect();
        Handshake::new(self, &[host.to_owned()], alpn)?
            .run(stream)
            .await
    }
    /// The one of `client_certificates` that starts with this certificate.
    pub(crate) fn identity_of(&self, shown: &CertificateDer<'_>) -> Option<Arc<CertifiedKey>> {
        let mut identities = self.trust.identities.iter();
        identities
            .find(|own| own.cert.first() == Some(shown))
            .cloned()
    }
}

impl Handshake {
    pub(crate) fn new(dialer: &Dialer, names: &[String], alpn: Vec<Vec<u8>>) -> io::Result<Self> {
        let provider = provider().map_err(io::Error::other)?;
        let parse = |name: &String| ServerName::try_from(name.trim_matches(['[', ']']).to_owned());
        let findings = Arc::new(Findings {
            names: names.iter().flat_map(parse).collect(),
            verifier: dialer.trust.verifier().map_err(|error| error.to_string()),
            schemes: provider
                .signature_verification_algorithms
                .supported_schemes(),
            accepts_any_certificate: dialer.accepts_any_certificate,
            identities: match &dialer.identity {
                Identity::Fitting => dialer.trust.identities.clone(),
                Identity::Shown(shown) => shown.iter().cloned().collect(),
            },
            flaw: OnceLock::new(),
            asks_for_certificate: OnceLock::new(),
            protocol: OnceLock::new(),
        });
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let mut config = builder
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(findings.clone())
            .with_client_cert_resolver(findings.clone());
        config.alpn_protocols = alpn;
        config.resumption = Resumption::disabled();
        Ok(Self { config, findings })
    }

    pub(crate) async fn run(self, stream: Stream) -> io::Result<Stream> {
        let name = self.findings.names.first().cloned();
        let name = name.ok_or_else(|| io::Error::other("the host's name is not valid for TLS"))?;
        let stream = TlsConnector::from(Arc::new(self.config))
            .connect(name, stream)
            .await?;
        if let Some(protocol) = stream.get_ref().1.alpn_protocol() {
            self.findings.protocol.get_or_init(|| protocol.to_vec());
        }
        Ok(Box::new(stream))
    }
}

impl Flaw {
    /// Whether only a client that verifies nothing goes on.
    pub(crate) fn is_grave(self) -> bool {
        self != Self::NotForAddress
    }

    /// Later versions of rustls have a second variant for each, with more detail.
    fn of(error: &Error) -> Self {
        let Error::InvalidCertificate(error) = error else {
            return Self::Untrusted;
        };
        let variant = format!("{error:?}");
        let known = [
            (CertificateError::Expired, Self::Expired),
            (CertificateError::NotValidYet, Self::NotYetValid),
            (CertificateError::NotValidForName, Self::WrongName),
        ];
        let mut known = known.into_iter();
        let found = known.find(|(own, _)| variant.starts_with(&format!("{own:?}")));
        found.map_or(Self::Untrusted, |(_, flaw)| flaw)
    }
}

impl Findings {
    /// A signature by a key that is not trusted proves nothing, so it is not checked.
    fn verifier_of_signatures(&self) -> Option<&ServiceVerifier> {
        let verifier = self.verifier.as_deref().ok();
        verifier.filter(|_| !self.flaw.get().is_some_and(|flaw| flaw.is_grave()))
    }
}

impl ServerCertVerifier for Findings {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        sent: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verify = |name: &ServerName<'_>| match &self.verifier {
            Ok(verifier) => {
                verifier.verify_server_cert(certificate, intermediates, name, ocsp, now)
            }
            Err(problem) => Err(Error::General(problem.clone())),
        };
        verify(sent).or_else(|error| {
            if self.names[1..].iter().any(|name| verify(name).is_ok()) {
                self.flaw.get_or_init(|| Flaw::NotForAddress);
                return Ok(ServerCertVerified::assertion());
            }
            self.flaw.get_or_init(|| Flaw::of(&error));
            let accepted = self
                .accepts_any_certificate
                .then(ServerCertVerified::assertion);
            accepted.ok_or(error)
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.verifier_of_signatures() {
            Some(verifier) => verifier.verify_tls12_signature(message, certificate, signature),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.verifier_of_signatures() {
            Some(verifier) => verifier.verify_tls13_signature(message, certificate, signature),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.schemes.clone()
    }
}

impl ResolvesClientCert for Findings {
    fn resolve(&self, issuers: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.asks_for_certificate.get_or_init(|| ());
        let names_issuer = |identity: &&Arc<CertifiedKey>| {
            let has = |issuer: &&[u8]| {
                let mut chain = identity.cert.iter();
                chain.any(|own| memchr::memmem::find(own, issuer).is_some())
            };
            issuers.iter().any(has)
        };
        let fitting = self.identities.iter().find(names_issuer);
        fitting.or(self.identities.first()).cloned()
    }

    fn has_certs(&self) -> bool {
        !self.identities.is_empty()
    }
}
