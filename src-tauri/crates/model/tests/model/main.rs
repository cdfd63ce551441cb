mod messages;
mod policy;
mod query;
mod text;
mod tree;
