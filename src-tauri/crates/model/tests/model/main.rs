mod form;
mod generated;
mod messages;
mod policy;
mod query;
mod suggestions;
mod text;
mod tree;
