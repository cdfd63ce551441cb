//! Which requests are a gate's, and the servers and tools that gates have seen.

use watchdesk_model::ExecutionId;
use watchdesk_model::policy::{SeenServer, SeenTool};
use watchdesk_model::query::Field;
use watchdesk_model::request::RequestId;

use crate::columns::Columns;
use crate::{Reader, Result, Writer, parts, used};

/// For one server. An agent can make names up without end, but what the server lists may take more room.
const MOST_CALLED: u32 = 1000;
const MOST_LISTED: u32 = 5000;

/// The gate that a request came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gated {
    pub server: String,
    /// Its run, which need not be stored.
    pub connection: ExecutionId,
}

impl Reader<'_> {
    pub fn gate_of(&self, request: &RequestId) -> Result<Option<Gated>> {
        let sql = "SELECT gate_server, gate_connection FROM requests WHERE id = ?1 AND gate_server NOT NULL";
        self.first(sql, [request.as_str()], |row| Ok(Gated { server: row.get(0)?, connection: row.execution_id(1)? }))
    }

    /// Servers and tools are in alphabetical order.
    pub fn seen_servers(&self) -> Result<Vec<SeenServer>> {
        let server = |name: String| {
            let sql = "SELECT name, read_only FROM gate_tools WHERE server = ?1 ORDER BY name";
            let tools = self.all(sql, [&name], |row| Ok(SeenTool { name: row.get(0)?, read_only: row.get(1)? }))?;
            Ok(SeenServer { name, tools })
        };
        self.all("SELECT name FROM gate_servers ORDER BY name", [], |row| row.get(0))?.into_iter().map(server).collect()
    }
}

impl Writer<'_> {
    pub fn set_gate_of(&self, request: &RequestId, Gated { server, connection }: &Gated) -> Result<()> {
        let sql = "UPDATE requests SET gate_server = ?2, gate_connection = ?3 WHERE id = ?1";
        self.run(sql, (request.as_str(), server, connection.as_str())).map(drop)
    }

    /// Adds to what is known.
    pub fn add_seen(&self, SeenServer { name: server, tools }: &SeenServer) -> Result<()> {
        self.run("INSERT OR IGNORE INTO gate_servers VALUES (?1)", [server])?;
        let mut count = self.number("SELECT count(*) FROM gate_tools WHERE server = ?1", [server])?;
        for SeenTool { name, read_only } in tools {
            let sql = "UPDATE gate_tools SET read_only = coalesce(?3, read_only) WHERE server = ?1 AND name = ?2";
            let most = if read_only.is_some() { MOST_LISTED } else { MOST_CALLED };
            if self.run(sql, (server, name, read_only))? == 0 && count < u64::from(most) {
                self.run("INSERT INTO gate_tools VALUES (?1, ?2, ?3)", (server, name, read_only))?;
                count += 1;
            }
        }
        Ok(())
    }

    /// Adds the tools that were called in a stored connection, unless their names are masked.
    pub(crate) fn add_seen_in(&self, key: i64) -> Result<()> {
        let (first, last) = parts::range_of(key);
        let sql = "INSERT OR IGNORE INTO gate_tools (server, name) SELECT e.source, s.name
                   FROM executions e CROSS JOIN steps s ON s.part BETWEEN ?2 AND ?3
                   WHERE e.key = ?1 AND e.agent_type = 'mcp' AND s.kind = 'tool' AND s.name != ''
                      AND instr(s.name, char(0xFDD0)) = 0";
        self.run(sql, [key, first, last]).map(drop)
    }

    /// Forgets the tools that no server has listed, and that only this connection has called: its agent made them up.
    pub(crate) fn forget_tools_only_of(&self, key: i64) -> Result<()> {
        let sql = "SELECT source, coalesce(used, '') FROM executions WHERE key = ?1 AND agent_type = 'mcp'";
        let found = self.first(sql, [key], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        let Some((server, called)) = found else { return Ok(()) };
        let unlisted = "SELECT name FROM gate_tools WHERE server = ?1 AND read_only IS NULL";
        let by_another = "SELECT 1 FROM cohorts c CROSS JOIN executions e ON e.cohort = c.id
                          WHERE c.source = ?1 AND c.agent_type = 'mcp' AND e.key <> ?2 AND instr(e.used, ?3)";
        for name in self.all(unlisted, [&server], |row| row.get::<_, String>(0))? {
            let entry = used::entry(Field::Tool, &name);
            if called.contains(&entry) && !self.exists(by_another, (&server, key, &entry))? {
                self.forget_seen_tool(&server, &name)?;
            }
        }
        Ok(())
    }

    pub fn forget_seen_tool(&self, server: &str, tool: &str) -> Result<()> {
        self.run("DELETE FROM gate_tools WHERE server = ?1 AND name = ?2", (server, tool)).map(drop)
    }

    /// As a source's name, `server` is taken in any letter case.
    pub fn forget_seen_server(&self, server: &str) -> Result<()> {
        self.run("DELETE FROM gate_tools WHERE server = ?1 COLLATE NOCASE", [server])?;
        self.run("DELETE FROM gate_servers WHERE name = ?1 COLLATE NOCASE", [server]).map(drop)
    }
}
