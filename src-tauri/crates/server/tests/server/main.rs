mod captures;
mod executions;
mod guard;
mod harness;
mod lifecycle;
mod limits;
mod protocol;
mod requests;
