//! Each tool behind one interface, with its default settings unless the work needs another.

mod cassetter;
mod client;
mod floor;
mod httpmock;
mod ours;
mod reqwest_vcr;
mod session;

use anyhow::Result;

pub use self::cassetter::join_cassettes;
pub use self::client::write_cassette;
pub use self::session::{Session, Setup};
use crate::tool::Tool;

pub async fn open(tool: Tool, setup: Setup<'_>) -> Result<Box<dyn Session>> {
    Ok(match tool {
        Tool::Floor => Box::new(floor::open(setup)?),
        Tool::Ours => Box::new(ours::open(setup)?),
        Tool::ReqwestVcr => Box::new(reqwest_vcr::open(setup)?),
        Tool::Cassetter => Box::new(cassetter::open(setup)?),
        Tool::Httpmock => Box::new(httpmock::open(setup).await),
        Tool::ClientHttp | Tool::ClientHttps => Box::new(client::open(setup, tool.scheme())?),
    })
}
