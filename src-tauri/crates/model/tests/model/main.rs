mod generated;
mod query;
mod text;
mod tree;
