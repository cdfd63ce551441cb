mod access;
mod files;
mod people;
mod sign_in;
mod site;
mod team;
