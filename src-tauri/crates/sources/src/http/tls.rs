//! Whom to trust: the system's authorities, and those in a source's CA file.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::Verifier;

use crate::SourceError;

/// Without `needs_roots` nobody is trusted, so plain HTTP works on a machine that has no certificates.
pub(super) fn config(ca_file: Option<&str>, needs_roots: bool) -> Result<ClientConfig, SourceError> {
    let own = ca_file.map(read).transpose()?.unwrap_or_default();
    let unusable = |error: Error| {
        SourceError::settings(format!(
            "No certificates could be loaded ({error}). Install the system's, or set ca_file."
        ))
    };
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    if !needs_roots {
        return Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    }
    let system = Verifier::new_with_extra_roots(own.clone(), provider).map_err(unusable)?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(Trust { system, own })).with_no_client_auth())
}

fn read(path: &str) -> Result<Vec<CertificateDer<'static>>, SourceError> {
    if !std::fs::metadata(path).is_ok_and(|found| found.is_file()) {
        return Err(SourceError::settings(
            "ca_file must be the path of a PEM file, and there is no file at that path.",
        ));
    }
    let pem = std::fs::read(path)
        .map_err(|error| SourceError::settings(format!("The file that ca_file names cannot be read: {error}.")))?;
    let certificates = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>();
    certificates.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        SourceError::settings("The file that ca_file names holds no PEM certificate (-----BEGIN CERTIFICATE-----).")
    })
}

/// The system's verifier, with one exception: `openssl req -x509` marks a self-signed certificate as an authority,
/// which webpki refuses from a server. Like curl, we take it if the CA file holds that very certificate.
#[derive(Debug)]
struct Trust {
    system: Verifier,
    own: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.system.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // webpki has checked the dates by the time it raises this, but not the name.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && self.own.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}
