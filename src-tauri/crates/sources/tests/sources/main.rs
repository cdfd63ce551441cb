mod documents;
mod http;
mod langgraph;
mod otlp_conventions;
mod otlp_wire;
mod own;
mod reading;
mod times;
