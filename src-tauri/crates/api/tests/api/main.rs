mod generated;
mod roles;
mod typescript;
