//! In replay a test may send `test` where it had a real key, and only that key's looks made it a
//! secret. So a request that misses is tried again with placeholders for such values. In one that
//! has not been redacted, real secrets count too: older rules may have replaced only some.

use super::fields::find;
use super::finder::Reason;
use crate::exchange::{Error, Request};
use crate::protocol::parts;
use crate::secrets::moment::Side;
use crate::settings::Policy;
use crate::syntax::tree::NodeKind;
use crate::values::placeholder::redacted::{SUPPLIED, ZERO};

/// Up to this many possible dummies, every combination is tried.
const MOST_COMBINED: usize = 4;
/// With more, all are replaced at once, and then each of the first few alone.
const MOST_ALONE: usize = 12;

/// A redacted request again, for each guess at which of its values are dummies.
pub(crate) fn dummy_variants(request: &Request, policy: &Policy) -> Result<Vec<Request>, Error> {
    let (all, count) = blank(request, policy, &|_| true)?;
    let guesses: Vec<usize> = match count {
        0 => return Ok(Vec::new()),
        1..=MOST_COMBINED => (1..(1 << count) - 1).collect(),
        _ => (0..count.min(MOST_ALONE)).map(|index| 1 << index).collect(),
    };
    let mut variants = vec![all];
    for bits in guesses {
        let is_chosen = |index: usize| index < MOST_ALONE && bits >> index & 1 == 1;
        variants.push(blank(request, policy, &is_chosen)?.0);
    }
    Ok(variants)
}

/// Replaces the chosen ones of the values that may be dummies, and counts them all.
fn blank(
    request: &Request,
    policy: &Policy,
    is_chosen: &dyn Fn(usize) -> bool,
) -> Result<(Request, usize), Error> {
    let mut count = 0;
    let blanked = parts::edit_request(request, &mut |part| {
        let tree = part.tree()?;
        let mut patches = Vec::new();
        for found in find(&tree, part.role, Side::Request, policy) {
            let is_secret = found.reason != Reason::Inner && found.is_real();
            if (found.reason == Reason::Dummy || is_secret) && found.node.is_editable() {
                let is_number = found.node.kind() == NodeKind::Number;
                if is_chosen(count) {
                    patches.push(found.replace(if is_number { ZERO } else { SUPPLIED }.as_bytes()));
                }
                count += 1;
            }
        }
        tree.resolve(patches)
    })?;
    Ok((blanked.into_owned(), count))
}
