//! Turns the table's rows into the list of commands, the dispatch and the signatures for TypeScript.

use secrecy::SecretString;
use serde::Deserialize;
use ts_rs::TS;

/// An argument that is never printed.
#[derive(Deserialize, TS)]
pub struct Secret(#[ts(type = "string")] pub SecretString);

/// Waits for an async use case. A command runs on a thread that may block.
pub fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Handle::current().block_on(work)
}

/// Hears each command's signature, to write a client in another language.
pub trait Describe {
    fn name<T: TS + 'static>(&mut self) -> String;
    fn command(&mut self, name: &str, args: &[(&str, String)], answer: &str);
}

macro_rules! commands {
    (@role Anyone) => { None };
    (@role $role:ident $action:ident) => {
        Some((watchdesk_model::Role::$role, watchdesk_model::audit::Action::$action))
    };
    (@remote | $($row:ident)+) => { commands!(@role $($row)+) };
    (@remote $role:ident $action:ident | $($row:ident)+) => { commands!(@role $role $action) };
    (
        |$console:ident, $session:ident, $caller:ident, $emit:ident|
        $(
            $role:ident $(($action:ident))? $(/ $remote_role:ident($remote_action:ident))?
            $name:ident($($arg:ident: $type:ty),*) -> $answer:ty = $body:expr;
        )+
    ) => {
        pub const COMMANDS: &[$crate::Command] = &[$($crate::Command {
            name: stringify!($name),
            needs: commands!(@role $role $($action)?),
            needs_on_a_server: commands!(@remote $($remote_role $remote_action)? | $role $($action)?),
        }),+];

        pub(crate) fn dispatch(
            name: &str,
            args: serde_json::Value,
            $console: &watchdesk_console::Console,
            $session: &watchdesk_console::Session,
            $caller: watchdesk_console::Caller,
            $emit: &dyn Fn(&str, u64),
        ) -> watchdesk_console::Result<String> {
            let invalid = |error| watchdesk_console::Error::Invalid(format!("the command {name}: {error}"));
            match name {
                $(stringify!($name) => {
                    #[derive(serde::Deserialize)]
                    struct Args { $($arg: $type),* }
                    let Args { $($arg),* } = serde_json::from_value(args).map_err(invalid)?;
                    let answer: watchdesk_console::Result<$answer> = $body;
                    serde_json::to_string(&answer?).map_err(invalid)
                })+
                _ => Err($crate::no_such_command()),
            }
        }

        pub fn describe(out: &mut impl $crate::Describe) {
            $(
                let (args, answer) = ([$((stringify!($arg), out.name::<$type>())),*], out.name::<$answer>());
                out.command(stringify!($name), &args, &answer);
            )+
        }
    };
}
pub(crate) use commands;
