//! Turns the table's rows into the list of commands, the dispatch and the signatures for TypeScript.

use secrecy::SecretString;
use serde::Deserialize;
use ts_rs::TS;

/// An argument that is never printed, and is wiped after use.
#[derive(Deserialize, TS)]
pub struct Secret(#[ts(type = "string")] pub SecretString);

/// Waits for an async use case. A command runs on a thread that may block.
pub fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Handle::current().block_on(work)
}

macro_rules! commands {
    (@role Anyone) => { None };
    (@role $role:ident) => { Some(watchdesk_model::Role::$role) };
    (
        |$console:ident, $session:ident, $caller:ident, $emit:ident|
        $($role:ident $name:ident($($arg:ident: $type:ty),*) -> $answer:ty = $body:expr;)+
    ) => {
        pub const COMMANDS: &[$crate::Command] =
            &[$($crate::Command { name: stringify!($name), least_role: commands!(@role $role) }),+];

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

        pub(crate) fn describe(out: &mut $crate::typescript::Files) {
            $(
                let (args, answer) = ([$((stringify!($arg), out.name::<$type>())),*], out.name::<$answer>());
                out.command(stringify!($name), &args, &answer);
            )+
        }
    };
}
pub(crate) use commands;
