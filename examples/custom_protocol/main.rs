//! A protocol that is not HTTP: a line-based score board over TCP, behind a live responder.
//!
//! ```text
//! cargo test --example custom_protocol             # replays tests/cassettes/scores/
//! RECORD=1 cargo test --example custom_protocol    # records them again
//! cargo run --example custom_protocol              # the same client, with no cassette
//! ```

mod scores;
mod service;

use replay_runtime::{Client, Error};
use scores::Scores;

fn main() -> Result<(), Error> {
    let address = service::start();
    // Outside a test, a client refuses every call unless it is allowed to go live.
    let scores =
        Scores::new(Client::new(move |request| scores::send(address, request)).allow_live());
    scores.add("red", 3)?;
    scores.add("blue", 5)?;
    println!("{:?}", scores.ranking()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use replay_runtime::{Broker, BrokerBuilder, Client, Error, Response, Stub, cassette};
    use replay_runtime::{TransportError, TransportErrorKind};

    use super::{Scores, scores, service};

    /// Replay never calls the responder, so it never starts the service.
    fn live(builder: BrokerBuilder) -> BrokerBuilder {
        let address = LazyLock::new(service::start);
        builder.responder(move |request| scores::send(*address, request))
    }

    #[cassette("scores/{test}", configure = live)]
    #[test]
    fn ranks_teams_by_their_totals() -> Result<(), Error> {
        let scores = Scores::new(Client::default());
        assert_eq!(scores.add("red", 3)?, "3");
        assert_eq!(scores.add("blue", 5)?, "5");
        assert_eq!(scores.add("red", 3)?, "6");
        assert_eq!(scores.ranking()?, ["red 6", "blue 5"]);
        Ok(())
    }

    /// The service won't time out on demand, so a stub does. The cassette holds only the second
    /// try.
    #[cassette("scores/{test}", configure = live)]
    #[test]
    fn asks_again_after_a_timeout() -> Result<(), Error> {
        let timeout = Response::new().with_error(TransportError::new(
            TransportErrorKind::TimedOut,
            "no answer",
        ));
        Broker::current()
            .unwrap()
            .stub(Stub::new(|request| request.action() == "RANK", timeout).times(1));

        let scores = Scores::new(Client::default());
        scores.add("green", 1)?;
        assert_eq!(scores.ranking()?, ["green 1"]);
        Ok(())
    }
}
