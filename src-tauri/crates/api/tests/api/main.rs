mod generated;
mod roles;
