mod generated;
mod messages;
mod query;
mod text;
mod tree;
