//! What a test's surroundings say about reviews: where failed recordings go, and whether
//! `cargo cassette review` has started it.

use std::path::{self, Path, PathBuf};

use super::discover::outermost_folder;
use super::environment::{self, path_in};
use crate::broker::review::proposal::{Proposals, Subject};
use crate::broker::review::state::Review;
use crate::broker::{Broker, BrokerBuilder, Mode};

/// Names the folder in which `cargo cassette review` gathers proposals.
pub const REVIEW_VARIABLE: &str = "CASSETTE_REVIEW";

/// The pending recordings of the workspace that holds `folder`.
pub fn pending_recordings(folder: &Path) -> Proposals {
    let target = path_in("CARGO_TARGET_DIR").or_else(|| path_in("CARGO_BUILD_TARGET_DIR"));
    let target = project_of(folder).join(target.unwrap_or_else(|| "target".into()));
    Proposals(target.join("cassette-pending"))
}

/// The root of the workspace, or of whatever project holds `folder`.
pub fn project_of(folder: &Path) -> PathBuf {
    outermost_folder(&absolute(folder)).to_owned()
}

/// Lets a test or a program in `package` have its `cassette` reviewed.
pub fn reviewed(builder: BrokerBuilder, package: &Path, cassette: &Path) -> BrokerBuilder {
    builder.reviewed(|mode| {
        let cassette = absolute(cassette);
        let session = path_in(REVIEW_VARIABLE).map(Proposals);
        if let Some(session) = &session {
            // Only what the user has chosen to record goes live.
            let is_chosen = !environment::is_rerun() && session.awaits_recording(&cassette);
            *mode = if is_chosen {
                Mode::Record
            } else {
                Mode::Replay
            };
        }
        Some(Review {
            pending: (mode.records() || session.is_some()).then(|| pending_recordings(package)),
            subject: Subject {
                test_cassette: cassette.clone(),
                cassette,
                package: absolute(package),
            },
            session,
        })
    })
}

/// A shared set-up is reviewed along with the test that starts it.
pub(super) fn reviewed_with(
    builder: BrokerBuilder,
    test: Option<&Broker>,
    cassette: &Path,
) -> BrokerBuilder {
    builder.reviewed(|_| {
        let mut review = test?.review()?.clone();
        (review.subject.cassette, review.pending) = (absolute(cassette), None);
        Some(review)
    })
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into())
}
