//! The columns of the table.

use clap::ValueEnum;

/// A recorder under measurement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Tool {
    /// No tool: a middleware that returns a constant, or a plain call where the others record
    Floor,
    /// replay-runtime, through `http::Middleware`
    Ours,
    ReqwestVcr,
    Cassetter,
    Httpmock,
    /// replay-runtime, through `http::client()` to an `http` URL
    ClientHttp,
    /// replay-runtime, through `http::client()` to an `https` URL
    ClientHttps,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Floor => "floor",
            Tool::Ours => "ours",
            Tool::ReqwestVcr => "reqwest-vcr",
            Tool::Cassetter => "cassetter",
            Tool::Httpmock => "httpmock",
            Tool::ClientHttp => "client-http",
            Tool::ClientHttps => "client-https",
        }
    }

    pub fn scheme(self) -> &'static str {
        if self == Tool::ClientHttps {
            "https"
        } else {
            "http"
        }
    }

    pub fn extension(self) -> &'static str {
        if matches!(self, Tool::Cassetter | Tool::Httpmock) {
            "yaml"
        } else {
            "json"
        }
    }
}
