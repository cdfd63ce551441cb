mod messages;
mod policy;
mod prices;
mod query;
mod text;
mod tree;
