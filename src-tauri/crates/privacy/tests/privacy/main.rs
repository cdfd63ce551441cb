mod corpus;
mod detectors;
mod masking;
mod properties;
mod support;
