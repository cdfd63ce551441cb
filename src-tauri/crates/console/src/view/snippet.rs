use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::words;

words! {
    McpClient {
        ClaudeDesktop = "claude_desktop",
        Cursor = "cursor",
        VsCode = "vs_code",
    }
}

/// An MCP server, as typed.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct GatedServer {
    pub name: String,
    /// A URL, or a command quoted as for a shell.
    pub target: String,
}

/// An entry for an MCP client's configuration, in plain text.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Snippet {
    /// Where the client keeps it.
    pub file: String,
    pub json: String,
    pub warnings: Vec<String>,
}
