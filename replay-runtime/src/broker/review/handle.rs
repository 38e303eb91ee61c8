//! A broker's part in a review, as the harness sees it.

use super::state::Review;
use crate::broker::handle::Broker;
use crate::exchange::counted;

impl Broker {
    pub(crate) fn review(&self) -> Option<&Review> {
        self.run().review.as_ref()
    }
    /// Whether this is a replay in which a changed request takes its old answer.
    pub(crate) fn is_under_review(&self) -> bool {
        self.run().is_under_review()
    }

    /// What to tell the user of a recording that has failed. It may be nothing.
    pub(crate) fn pending_news(&self) -> Vec<String> {
        let run = self.run();
        let state = run.state();
        let mut news = state.review.news.clone();
        if state.pending_answers.taken > 0 {
            news.push(format!(
                "cassette: {} came from a run that had failed. To get new ones: {}",
                counted(state.pending_answers.taken, "answer"),
                run.info.command("1")
            ));
        }
        news
    }
}
