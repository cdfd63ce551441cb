mod messages;
mod policy;
mod prices;
mod problems;
mod query;
mod text;
mod tool_calls;
mod tree;
