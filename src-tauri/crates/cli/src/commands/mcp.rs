use std::io::IsTerminal;

use watchdesk_console::Console;

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

pub fn run(console: &Console) -> Outcome {
    if std::io::stdin().is_terminal() {
        note("Waiting for an MCP client on stdin. The window's Sources screen has the entry to give your assistant.");
    }
    let runtime = tokio::runtime::Runtime::new();
    let runtime = runtime.map_err(|error| Failure::Failed(format!("threads could not be started: {error}")))?;
    let served = runtime.block_on(watchdesk_mcp::serve(console.clone()));
    // A read of stdin cannot be cancelled everywhere, and must not keep this process alive.
    runtime.shutdown_background();
    served.map_err(|error| Failure::Failed(error.to_string()))
}
