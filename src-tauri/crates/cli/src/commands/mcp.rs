use std::io::IsTerminal;

use watchdesk_console::Console;

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

pub async fn run(console: &Console) -> Outcome {
    if std::io::stdin().is_terminal() {
        note("Waiting for an MCP client on stdin. The window's Sources screen has the entry to give your assistant.");
    }
    watchdesk_mcp::serve(console.clone()).await.map_err(|error| Failure::Failed(error.to_string()))
}
