mod http;
mod langgraph;
