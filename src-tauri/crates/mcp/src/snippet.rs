//! What to paste into an MCP client's configuration, so that it starts `watchdesk gate` or `watchdesk mcp`.

use std::env;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use watchdesk_console::view::{GatedServer, McpClient, SecretPlace, Snippet};
use watchdesk_console::{Console, Error, Result, Session};
use watchdesk_model::address::DEFAULT_ADDRESS;

const NO_PROGRAM: &str = "The program watchdesk is neither beside this window's own nor on the PATH. Install it, and \
                          write its full path as the command.";
const NO_SHELL: &str = "No shell reads this command, so ~, $NAME, pipes and redirections stay as they are. Write full \
                        paths and values.";
const NEEDS_TOKEN: &str = "Put a sender's token in the place of YOUR-TOKEN; an admin makes one in Settings. The agent's \
                           machine needs the program watchdesk. If its client does not find it, write its full path.";
const READS_DATA: &str = "This reads the data directory of the machine that it runs on. To read this server's, start \
                          it there, for example through ssh.";

const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
const PASSING_BUS: &str = "The gate reaches the keychain at an address that may change when you log in again. Copy \
                           this entry anew if it then reports that the keychain is away.";

#[derive(Default)]
struct Launch {
    args: Vec<String>,
    env: Map<String, Value>,
    warnings: Vec<String>,
}

/// For a gate in front of `server`, or without one for `watchdesk mcp`.
pub fn snippet(console: &Console, client: McpClient, server: Option<&GatedServer>) -> Result<Snippet> {
    // The reader of a team's page is at another machine, where nothing of this one's paths or keychain holds.
    let team = console.app.public_url();
    let args = if team.is_some() { Vec::new() } else { console.command_options() };
    let mut launch = Launch { args, ..Launch::default() };
    let name = server.map_or("watchdesk", |server| server.name.trim());
    match server {
        Some(server) => {
            launch.gate(name)?;
            console.ingest.check_receiving_name(Some(name))?;
            match &team {
                Some(url) => launch.reach_server(url),
                None => launch.reach_window(console)?,
            }
            launch.target(server.target.trim())?;
        }
        None => {
            launch.push(["mcp"]);
            launch.warnings.extend(team.is_some().then(|| READS_DATA.to_owned()));
        }
    }
    let command = program().filter(|_| team.is_none()).map(|path| path.display().to_string());
    launch.warnings.extend((command.is_none() && team.is_none()).then(|| NO_PROGRAM.to_owned()));
    let (file, list, mut entry) = match client {
        McpClient::ClaudeDesktop => ("claude_desktop_config.json", "mcpServers", json!({})),
        McpClient::Cursor => ("~/.cursor/mcp.json", "mcpServers", json!({})),
        McpClient::VsCode => (".vscode/mcp.json", "servers", json!({"type": "stdio"})),
    };
    entry["command"] = command.as_deref().unwrap_or("watchdesk").into();
    entry["args"] = launch.args.into();
    if !launch.env.is_empty() {
        entry["env"] = launch.env.into();
    }
    Ok(Snippet { file: file.to_owned(), json: layout(list, name, &entry), warnings: launch.warnings })
}

impl Launch {
    fn push<const N: usize>(&mut self, args: [&str; N]) {
        self.args.extend(args.map(str::to_owned));
    }

    fn gate(&mut self, name: &str) -> Result<()> {
        if name.is_empty() || name.starts_with('-') {
            return Err(Error::Invalid("give the server a name that does not start with a hyphen".to_owned()));
        }
        self.push(["gate", "--name", name]);
        Ok(())
    }

    fn reach_server(&mut self, url: &str) {
        self.push(["--console", url]);
        self.env.insert("WATCHDESK_TOKEN".to_owned(), "YOUR-TOKEN".into());
        self.warnings.push(NEEDS_TOKEN.to_owned());
    }

    fn reach_window(&mut self, console: &Console) -> Result<()> {
        let state = console.app.app_state(&Session::default())?;
        if state.secrets == SecretPlace::Keychain {
            self.reach_keychain();
        }
        let address = state.listener.address.and_then(|address| address.parse().ok()).map(reachable);
        if let Some(address) = address.filter(|address| *address != DEFAULT_ADDRESS) {
            self.push(["--console", &format!("http://{address}")]);
        }
        Ok(())
    }

    /// The official clients start a server with almost no environment, and the gate needs its keys.
    fn reach_keychain(&mut self) {
        if let Ok(address) = env::var(BUS) {
            self.warnings.extend((!address.starts_with("unix:path=/run/")).then(|| PASSING_BUS.to_owned()));
            self.env.insert(BUS.to_owned(), address.into());
        }
    }

    fn target(&mut self, target: &str) -> Result<()> {
        let invalid = |cause: &str| Error::Invalid(cause.to_owned());
        let scheme = target.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if let Some(scheme) = scheme.filter(|scheme| scheme.bytes().all(|b| b.is_ascii_alphabetic())) {
            if !["http", "https"].contains(&scheme.as_str()) || target.contains(char::is_whitespace) {
                return Err(invalid("a URL starts with http:// or https://, and has no spaces"));
            }
            self.push(["--url", target]);
            return Ok(());
        }
        // On Windows a backslash separates folders, and escapes nothing.
        let quoted = if cfg!(windows) { target.replace('\\', r"\\") } else { target.to_owned() };
        let words = shlex::split(&quoted).ok_or_else(|| invalid("the command has a quote that is not closed"))?;
        let assigned: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
        let command = &words[assigned.len()..];
        if command.first().is_none_or(|program| program.contains("://")) {
            return Err(invalid("give the command that starts the server, or its URL alone"));
        }
        self.warnings.extend(words.iter().any(|word| needs_shell(word)).then(|| NO_SHELL.to_owned()));
        self.env.extend(assigned.into_iter().map(|(name, value)| (name.to_owned(), value.into())));
        self.push(["--"]);
        self.args.extend_from_slice(command);
        Ok(())
    }
}

/// `NAME=value` before a command.
fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    word.split_once('=').filter(|(name, _)| is_name(name))
}

fn needs_shell(word: &str) -> bool {
    word.starts_with(['~', '>', '<']) || word.contains('$') || ["|", "||", "&&", ";", "&"].contains(&word)
}

fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, address.port()).into() } else { address }
}

/// In full, because a client that was started from the desktop has another `PATH` than a shell.
fn program() -> Option<PathBuf> {
    let beside = env::current_exe().ok().and_then(|own| own.parent().map(PathBuf::from));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = beside.into_iter().chain(env::split_paths(&path)).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(format!("watchdesk{}", env::consts::EXE_SUFFIX))).find(|file| file.is_file())
}

/// Indented, but with the arguments on one line, where they read as a command.
fn layout(list: &str, name: &str, entry: &Value) -> String {
    let line = |(key, value): (&String, &Value)| match value {
        Value::Array(args) => {
            format!("      \"{key}\": [{}]", args.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
        }
        other => format!("      \"{key}\": {other}"),
    };
    let lines: Vec<_> = entry.as_object().into_iter().flatten().map(line).collect();
    format!("{{\n  \"{list}\": {{\n    {}: {{\n{}\n    }}\n  }}\n}}", json!(name), lines.join(",\n"))
}
