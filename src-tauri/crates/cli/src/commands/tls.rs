//! The options of `serve` for TLS.

use std::path::PathBuf;

use watchdesk_model::Timestamp;
use watchdesk_server::Tls;

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

#[derive(clap::Args)]
#[group(id = "tls")]
pub struct Args {
    /// Speak TLS on every address, with this PEM certificate and its chain. It is read again when it is renewed
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM and without a passphrase [default: in the certificate's file]
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl Args {
    pub fn load(&self) -> Outcome<Option<Tls>> {
        let Some(certificate) = &self.tls_cert else { return Ok(None) };
        let tls = Tls::load(certificate, self.tls_key.as_ref().unwrap_or(certificate)).map_err(|error| {
            let advice =
                if self.tls_key.is_none() && error.is_about_key() { "; name its file with --tls-key" } else { "" };
            Failure::Failed(format!("{error}{advice}"))
        })?;
        // It starts all the same, and takes up the renewed one as soon as that is there.
        if let Some(end) = tls.expires_at().filter(|end| *end < Timestamp::now()) {
            note(format_args!("The TLS certificate expired at {end}, so senders and browsers will refuse it."));
        }
        Ok(Some(tls))
    }
}
