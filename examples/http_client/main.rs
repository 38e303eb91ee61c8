//! An HTTP API client on a plain `reqwest::Client`, tested against cassettes.
//!
//! ```text
//! cargo test --example http_client             # replays tests/cassettes/catalogue/
//! RECORD=1 cargo test --example http_client    # records them again
//! cargo run --example http_client              # the same client, with no cassette
//! ```

#[path = "../support/api.rs"]
mod api;
mod catalogue;
mod service;

use catalogue::Catalogue;

#[tokio::main]
async fn main() -> reqwest::Result<()> {
    let service = service::start();
    let catalogue = Catalogue::new(
        reqwest::Client::builder().no_proxy().build()?,
        service.url(),
    );
    let added = catalogue.add("Lady Susan", "Austen").await?;
    println!("{:?}", catalogue.book(added.id).await?);
    println!("{:#?}", catalogue.by_author("Austen").await?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use replay_runtime::{Broker, Mode, cassette};

    use super::{Catalogue, api::Api, service};

    /// A real test would only name the real API. Ours takes a new port on each run, which a
    /// cassette doesn't mind.
    fn catalogue() -> (Catalogue, Api) {
        let service = match Broker::current().unwrap().mode() {
            Mode::Replay => Api::start(|_| unreachable!("replay calls no service")),
            _ => service::start(),
        };
        (
            Catalogue::new(replay_runtime::http::client(), service.url()),
            service,
        )
    }

    #[cassette("catalogue/{test}")]
    #[tokio::test]
    async fn follows_every_page() -> reqwest::Result<()> {
        let (catalogue, _service) = catalogue();
        let titles: Vec<_> = catalogue
            .by_author("Austen")
            .await?
            .into_iter()
            .map(|book| book.title)
            .collect();
        assert_eq!(titles, ["Emma", "Persuasion", "Mansfield Park"]);
        Ok(())
    }

    /// The same request gets each of its recorded answers in turn.
    #[cassette("catalogue/{test}")]
    #[tokio::test]
    async fn finds_a_book_once_it_is_added() -> reqwest::Result<()> {
        let (catalogue, _service) = catalogue();
        assert_eq!(catalogue.book(5).await?, None);
        let added = catalogue.add("Villette", "Brontë").await?;
        assert_eq!(catalogue.book(5).await?, Some(added));
        Ok(())
    }
}
