mod corpus;
mod detectors;
mod growing;
mod masking;
mod properties;
mod support;
