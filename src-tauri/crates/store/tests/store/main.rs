mod lists;
mod merging;
mod migrations;
mod packs;
mod pruning;
mod sealed;
mod searching;
mod support;
