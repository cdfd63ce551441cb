mod generated;
mod query;
