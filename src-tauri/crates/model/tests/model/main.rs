mod form;
mod generated;
mod messages;
mod query;
mod suggestions;
mod text;
mod tree;
