//! Whose data the window shows. Here each thing that the page asks for goes to this computer or to a server.

use secrecy::SecretString;
use serde_json::{Value, json};
use watchdesk_api::Client;
use watchdesk_console::view::Destination;
use watchdesk_console::{Cancel, Error, Service};
use watchdesk_model::link::Link;

use crate::failure::Answer;
use crate::server::Server;

#[derive(Clone)]
pub enum Shown {
    /// The user's own data, or the demo's.
    Local(Box<Client>),
    Server(Box<Server>),
}

impl Shown {
    pub fn server(&self) -> Option<&Server> {
        if let Self::Server(server) = self { Some(server) } else { None }
    }

    /// For what only this computer's data can do.
    pub fn local(&self) -> watchdesk_console::Result<&Client> {
        match self {
            Self::Local(client) => Ok(client),
            Self::Server(_) => Err(Error::Invalid("this cannot be done while the window is on a server".to_owned())),
        }
    }

    pub fn is_demo(&self) -> bool {
        self.local().is_ok_and(|client| client.console.is_demo())
    }

    /// Looking ends a local session that has been idle.
    pub fn is_signed_in(&self) -> bool {
        match self {
            Self::Local(client) => client.caller().is_ok_and(|who| who.name().is_some()),
            Self::Server(server) => server.is_signed_in(),
        }
    }

    /// Dropping the call stops it on a server, and `cancel` stops it here.
    pub async fn call(
        &self,
        command: String,
        args: Value,
        cancel: Cancel,
        emit: impl Fn(&str, u64) + Send + 'static,
    ) -> Answer<String> {
        match self {
            Self::Local(client) => {
                Ok(client.blocking(move |client| client.call(&command, args, cancel, &emit)).await?)
            }
            Self::Server(server) => server.call(&command, &args).await,
        }
    }

    pub async fn lock(&self) -> Answer<()> {
        match self {
            Self::Local(client) => client.blocking(Client::lock).await?,
            Self::Server(server) => server.sign_out().await,
        }
        Ok(())
    }

    pub async fn follow(&self, link: Link) -> Answer<Destination> {
        match self {
            Self::Local(client) => Ok(client.blocking(move |client| client.console.browse.follow(&link)).await?),
            Self::Server(server) => server.ask("follow_link", &json!({"link": link.to_string()})).await,
        }
    }

    /// The value that is on screen, once the copy is recorded.
    pub async fn copy_revealed(&self) -> Answer<SecretString> {
        match self {
            Self::Local(client) => {
                Ok(client.blocking(|client| client.console.reveals.copy_revealed(&client.session)).await?)
            }
            Self::Server(server) => server.ask("copy_revealed", &json!({})).await,
        }
    }
}
