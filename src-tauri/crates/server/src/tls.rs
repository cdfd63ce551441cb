//! The listener's certificate: read from users' files, and again when those are renewed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustls::crypto::ring;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{InconsistentKeys, ServerConfig};
use tokio_rustls::TlsAcceptor;
use watchdesk_model::Timestamp;
use webpki::{EndEntityCert, KeyUsage};

use crate::address::is_loopback;

/// The year 10000, in seconds.
const END_OF_TIME: Duration = Duration::from_secs(253_402_300_800);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the TLS {what} {} {cause}", path.display())]
pub struct TlsError {
    what: &'static str,
    path: PathBuf,
    cause: String,
}

impl TlsError {
    pub fn is_about_key(&self) -> bool {
        self.what == "key"
    }
}

#[derive(Clone)]
pub struct Tls {
    pub(crate) acceptor: TlsAcceptor,
    files: Arc<Files>,
}

impl Tls {
    /// Both are PEM files, and may be the same one.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self, TlsError> {
        let paths = Paths { certificate: certificate.to_owned(), key: key.to_owned() };
        let content = paths.read()?;
        let current = Current { pair: paths.parse(&content)?, seen: Ok(checksum(&content)) };
        let files = Arc::new(Files { paths, current: Mutex::new(current) });
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone")]
        let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| files.paths.bad_key(format!("cannot be used: {error}")))?;
        let mut config = config.with_no_client_auth().with_cert_resolver(files.clone());
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), files })
    }

    pub fn expires_at(&self) -> Option<Timestamp> {
        self.files.renew();
        // The library tells the date only of a certificate that has expired.
        self.with_certificate(|certificate| {
            let (time, usage) = (UnixTime::since_unix_epoch(END_OF_TIME), KeyUsage::server_auth());
            match certificate.verify_for_usage(&[], &[], &[], time, usage, None, None) {
                Err(webpki::Error::CertExpired { not_after, .. }) => {
                    Some(Timestamp::from_micros(not_after.as_secs() as i64 * 1_000_000))
                }
                _ => None,
            }
        })
    }

    /// Whether the certificate in use is for this name or IP address.
    pub fn covers(&self, host: &str) -> bool {
        let Ok(name) = ServerName::try_from(host.trim_matches(['[', ']'])) else { return false };
        self.with_certificate(|certificate| certificate.verify_is_valid_for_subject_name(&name).ok()).is_some()
    }

    /// The name by which senders must call a socket on `ip`, unless the certificate is for that address.
    pub fn name_for(&self, ip: IpAddr) -> Option<String> {
        let is_for_address = self.covers(&ip.to_string());
        self.with_certificate(|certificate| {
            let mut names = certificate.valid_dns_names().filter(|name| !is_for_address && !name.starts_with('*'));
            names.find(|name| is_loopback(ip) || *name != "localhost").map(str::to_owned)
        })
    }

    fn with_certificate<T>(&self, read: impl FnOnce(&EndEntityCert) -> Option<T>) -> Option<T> {
        let pair = self.files.current.lock().pair.clone();
        read(&EndEntityCert::try_from(pair.cert.first()?).ok()?)
    }
}

#[derive(Debug)]
struct Files {
    paths: Paths,
    current: Mutex<Current>,
}

#[derive(Debug)]
struct Current {
    pair: Arc<CertifiedKey>,
    /// What the files last held, so that each change is parsed and logged once.
    seen: Result<u64, TlsError>,
}

impl Files {
    /// Reading two small files costs far less than a handshake. Until a renewal is whole, the pair before it serves.
    fn renew(&self) {
        let mut current = self.current.lock();
        // A pipe can be read only once.
        if [&self.paths.certificate, &self.paths.key].iter().any(|path| path.metadata().is_ok_and(|it| !it.is_file())) {
            return;
        }
        let content = self.paths.read();
        let seen = content.as_ref().map(checksum).map_err(Clone::clone);
        if seen != current.seen {
            current.seen = seen;
            match content.and_then(|content| self.paths.parse(&content)) {
                Ok(pair) => {
                    tracing::info!("the renewed TLS certificate is in use");
                    current.pair = pair;
                }
                Err(error) => tracing::warn!(%error, "the earlier TLS certificate stays in use"),
            }
        }
    }
}

impl ResolvesServerCert for Files {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.renew();
        Some(self.current.lock().pair.clone())
    }
}

#[derive(Debug)]
struct Paths {
    certificate: PathBuf,
    key: PathBuf,
}

/// Of the certificate's file and of the key's.
type Content = [Vec<u8>; 2];

fn checksum(content: &Content) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}

/// Editors on Windows begin a file with a byte order mark.
fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

impl Paths {
    fn read(&self) -> Result<Content, TlsError> {
        let cause = |error| format!("cannot be read: {error}");
        let certificate = std::fs::read(&self.certificate).map_err(|error| self.bad_certificate(cause(error)))?;
        let key = if self.key == self.certificate { Ok(certificate.clone()) } else { std::fs::read(&self.key) };
        Ok([certificate, key.map_err(|error| self.bad_key(cause(error)))?])
    }

    fn parse(&self, [certificates, key]: &Content) -> Result<Arc<CertifiedKey>, TlsError> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(without_mark(certificates)).collect();
        let mut chain = chain.map_err(|_| self.bad_certificate("is damaged: a part of it is not valid PEM"))?;
        if chain.is_empty() {
            return Err(self.bad_certificate("holds no certificate in PEM, which begins with BEGIN CERTIFICATE"));
        }
        let key = ring::sign::any_supported_type(&self.private_key(key)?).map_err(|_| {
            self.bad_key("is not of a supported kind: RSA of 2048 to 4096 bits, EC on P-256 or P-384, or Ed25519")
        })?;
        // Some authorities' bundles begin with the root, but the server's own certificate must be sent first.
        let fits = |one: &CertificateDer<'static>| CertifiedKey::new(vec![one.clone()], key.clone()).keys_match();
        let Some(own) = chain.iter().position(|one| fits(one).is_ok()) else {
            return Err(match fits(&chain[0]) {
                Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => self.bad_key(format!(
                    "does not match the certificate {}; give the key that it was issued for",
                    self.certificate.display()
                )),
                _ => self.bad_certificate("is not a valid X.509 version 3 certificate with a subjectAltName"),
            });
        };
        chain[..=own].rotate_right(1);
        Ok(Arc::new(CertifiedKey::new(chain, key)))
    }

    fn private_key(&self, text: &[u8]) -> Result<PrivateKeyDer<'static>, TlsError> {
        let says = |words| String::from_utf8_lossy(text).contains(words);
        if says("BEGIN ENCRYPTED PRIVATE KEY") || says("Proc-Type: 4,ENCRYPTED") {
            let advice = "write a copy without its passphrase with `openssl pkey -in FILE -out COPY`";
            return Err(self.bad_key(format!("is encrypted; {advice}")));
        }
        // The parser's own message could quote a line of the key.
        PrivateKeyDer::from_pem_slice(without_mark(text)).map_err(|error| match error {
            pem::Error::NoItemsFound => {
                self.bad_key("holds no private key in PEM, which begins with BEGIN PRIVATE KEY")
            }
            _ => self.bad_key("is damaged: a part of it is not valid PEM"),
        })
    }

    fn bad_certificate(&self, cause: impl Into<String>) -> TlsError {
        TlsError { what: "certificate", path: self.certificate.clone(), cause: cause.into() }
    }

    fn bad_key(&self, cause: impl Into<String>) -> TlsError {
        TlsError { what: "key", path: self.key.clone(), cause: cause.into() }
    }
}
