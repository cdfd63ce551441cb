mod corpus;
mod detectors;
mod growing;
mod masking;
mod people;
mod properties;
mod support;
