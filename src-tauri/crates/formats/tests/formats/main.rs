mod documents;
mod otlp_conventions;
mod otlp_wire;
mod own;
mod reading;
mod times;
