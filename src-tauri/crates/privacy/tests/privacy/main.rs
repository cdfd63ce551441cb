mod detectors;
mod masking;
mod properties;
mod support;
