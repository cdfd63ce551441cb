//! The options of `serve` for a team, and what must hold before it serves one.

use watchdesk_console::{Console, DEMO_PASSPHRASE};
use watchdesk_model::Role;
use watchdesk_server::{Addresses, Proxy, Serving, Tls, parse_public_url};

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

#[derive(clap::Args)]
#[group(id = "team")]
pub struct Args {
    /// Also serve the UI to browsers, for people who sign in. It needs an admin, and beyond loopback HTTPS
    #[arg(long)]
    app: bool,
    /// The HTTPS address that people and senders use, such as that of a proxy. Every sender then needs a token
    #[arg(long, value_name = "URL", value_parser = parse_public_url)]
    public_url: Option<String>,
    /// The address or network of a proxy whose X-Forwarded-For is believed, besides loopback; may be repeated
    #[arg(long, value_name = "ADDR", requires_all = ["app", "public_url"])]
    trusted_proxy: Vec<Proxy>,
}

impl Args {
    pub fn serving(self, tls: Option<Tls>, addresses: &Addresses, console: &Console) -> Outcome<Serving> {
        let serving = Serving { tls, public_url: self.public_url, ..Serving::default() };
        if !self.app {
            return Ok(serving);
        }
        let mut all = std::iter::once(&addresses.main).chain(&addresses.more);
        let open = all.find(|address| !address.ip().to_canonical().is_loopback());
        if let Some(address) = open.filter(|_| serving.tls.is_none() && serving.public_url.is_none()) {
            return Err(Failure::Failed(format!(
                "{address} is not loopback, and over plain HTTP passphrases would cross the network in clear. Give \
                 --tls-cert and --tls-key, or behind a proxy that speaks HTTPS, its address as --public-url"
            )));
        }
        if console.is_demo() && (open.is_some() || serving.public_url.is_some()) {
            let why = "everyone knows the passphrase of the demo's admin, so its app is served only on loopback";
            return Err(Failure::Failed(why.to_owned()));
        }
        require_admin(console)?;
        if console.is_demo() {
            note(format_args!("Sign in as admin, investigator or operator, with the passphrase {DEMO_PASSPHRASE}."));
        }
        if open.is_some() && serving.tls.is_none() && self.trusted_proxy.is_empty() {
            note(
                "If the proxy is on another machine, name it with --trusted-proxy, so that sign-in limits tell people apart.",
            );
        }
        let ip = addresses.main.ip();
        let has_no_name = serving.tls.as_ref().is_some_and(|tls| tls.name_for(ip).is_none());
        if ip.is_unspecified() && has_no_name && serving.public_url.is_none() {
            note("The certificate has no single host name. Give --public-url, or alerts and guides link to nowhere.");
        }
        Ok(serving.with_app(console.clone(), watchdesk_ui::file, self.trusted_proxy))
    }
}

fn require_admin(console: &Console) -> Outcome {
    if console.access.accounts()?.iter().any(|account| account.role == Role::Admin) {
        return Ok(());
    }
    let options = console.command_options();
    let words = std::iter::once("watchdesk").chain(options.iter().map(String::as_str));
    let program = shlex::try_join(words).unwrap_or_else(|_| "watchdesk".to_owned());
    let command = if console.access.is_set_up()? { "user recover NAME" } else { "user add NAME --role admin" };
    Err(Failure::Failed(format!(
        "the app needs an admin. As the system user that runs the server, make one with `{program} {command}`. \
         Without a terminal, add --passphrase-stdin"
    )))
}
