//! Adapters for HTTP clients.
