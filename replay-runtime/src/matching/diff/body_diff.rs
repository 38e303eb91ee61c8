//! Where the bodies or the queries of two requests differ, and the `ignore` for each place.

use std::collections::BTreeMap;

use super::difference::Difference;
use crate::exchange::Request;
use crate::settings::selector::Selectors;
use crate::syntax::path::{self, PathStep};
use crate::syntax::tree::{Node, NodeDifference, NodeKind, Tree, differences};
use crate::syntax::{Media, common_prefix, run_end, run_start};

/// Each selector costs a walk of both trees, and advice is given only for a few.
const MOST_SELECTORS: usize = 64;

/// A difference, and the selector that covers it and nothing that is the same in both.
pub(super) type FieldDifference = (Difference, Option<String>);

pub(super) fn of_bodies(old: &Request, new: &Request) -> Vec<FieldDifference> {
    let old_tree = Tree::of_body(&old.body, Media::of(&old.headers));
    let new_tree = Tree::of_body(&new.body, Media::of(&new.headers));
    let (Ok(old_tree), Ok(new_tree)) = (&old_tree, &new_tree) else {
        return vec![(
            Difference::new("body", Some(&old.body), Some(&new.body)),
            None,
        )];
    };

    let changes = differences(old_tree.root(), new_tree.root());
    if changes.is_empty() {
        return vec![(first_changed_line(&old.body, &new.body), None)];
    }
    let selectors = selectors(&changes, [old_tree.root(), new_tree.root()]);
    let difference = |change: &NodeDifference<'_>| match change.old.or(change.new) {
        Some(node) if change.path.is_empty() && !node.is_json() => {
            Difference::of_nodes("body".into(), change)
        }
        _ => Difference::of_nodes(path::exact(&change.path), change),
    };
    changes.iter().map(difference).zip(selectors).collect()
}

/// For a change that is in no field, such as a part's file name or a method inside a batch.
fn first_changed_line(old: &[u8], new: &[u8]) -> Difference {
    let parting = common_prefix(old, new);
    let start = run_start(old, parting, |byte| byte != b'\n');
    let [old, new] = [old, new].map(|text| {
        let end = run_end(text, parting, |byte| byte != b'\n');
        text[start..end].trim_ascii_end()
    });
    Difference::new("body", Some(old), Some(new))
}

pub(super) fn of_queries(old: &Request, new: &Request) -> Vec<FieldDifference> {
    let (Some(old_tree), Some(new_tree)) = (query(old), query(new)) else {
        return Vec::new();
    };
    let roots = [old_tree.root(), new_tree.root()];
    let changes = differences(roots[0], roots[1]);
    let mut found = Vec::new();
    for (change, selector) in changes.iter().zip(selectors(&changes, roots)) {
        let [PathStep::Key(name), inside @ ..] = &change.path[..] else {
            continue;
        };
        let place = format!("query:{}", String::from_utf8_lossy(name));
        found.push(match inside {
            [] => (
                Difference::of_nodes(place.clone(), change),
                selector.and(Some(place)),
            ),
            _ => (
                Difference::of_nodes(format!("{place}, {}", path::exact(inside)), change),
                selector,
            ),
        });
    }
    found
}

fn query(request: &Request) -> Option<Tree<'_>> {
    Tree::of_query(&request.target.as_bytes()[request.target_parts().query]).ok()
}

/// For each change, the widest selector under which all values differ. Ignoring one that is the
/// same in both requests would let a call pass that is really another.
fn selectors(changes: &[NodeDifference<'_>], roots: [Node<'_>; 2]) -> Vec<Option<String>> {
    // For each selector, how many changes it covers, and how many nodes once that is asked.
    let mut counts = BTreeMap::<String, (usize, Option<usize>)>::new();
    let mut candidates: Vec<_> = changes.iter().map(candidates).collect();
    for (change, candidates) in changes.iter().zip(&mut candidates) {
        candidates.retain(|(selector, _)| can_be_written(selector, &change.path));
    }
    for (selector, _) in candidates.iter().flatten() {
        counts.entry(selector.clone()).or_default().0 += 1;
    }
    let mut chosen = Vec::new();
    let mut walks = 0;
    for (change, candidates) in changes.iter().zip(candidates) {
        chosen.push(candidates.into_iter().find_map(|(selector, items)| {
            let (changed, covered) = counts.get_mut(&selector)?;
            walks += usize::from(covered.is_none());
            if covered.is_none() && walks > MOST_SELECTORS {
                return None;
            }
            let count = |root| count_at(root, &change.path, items);
            let covered = covered.get_or_insert_with(|| count(roots[0]).max(count(roots[1])));
            (*covered <= *changed).then_some(selector)
        }));
    }
    chosen
}

/// A name with both kinds of quote has no selector, and nor has a very deep field.
fn can_be_written(selector: &str, path: &[PathStep<'_>]) -> bool {
    Selectors::parse("ignore", &[selector.to_owned()]).is_ok_and(|parsed| parsed.select(path))
}

/// Which items of each list a selector takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Items {
    Every,
    One,
}

/// The selectors that could cover a change, the widest first.
fn candidates(change: &NodeDifference<'_>) -> Vec<(String, Items)> {
    if change.old.into_iter().chain(change.new).any(is_subject) {
        return Vec::new();
    }
    let exact = (path::exact(&change.path), Items::One);
    match (&change.path[..], path::general(&change.path)) {
        ([.., PathStep::Key(_)], general) if general == exact.0 => vec![exact],
        ([.., PathStep::Key(_)], general) => vec![(general, Items::Every), exact],
        // Among a list's own items, `[*]` would ignore them all.
        ([.., PathStep::Index(_)], _) if change.old.is_some() && change.new.is_some() => {
            vec![exact]
        }
        _ => Vec::new(),
    }
}

/// Whether a node is what a call is about: a file, a whole document, or the URL of a request in a
/// batch.
fn is_subject(node: Node<'_>) -> bool {
    let parent = node.parent().map(Node::kind);
    match node.kind() {
        NodeKind::Text | NodeKind::Bytes | NodeKind::Opaque => true,
        NodeKind::Element => parent != Some(NodeKind::Element),
        _ => parent == Some(NodeKind::Message) || node.is_file(),
    }
}

/// How many fields below `node` are at `path`.
fn count_at(node: Node<'_>, path: &[PathStep<'_>], items: Items) -> usize {
    let Some((wanted, rest)) = path.split_first() else {
        return 1;
    };
    let count = |child: Node<'_>| match (child.path_step(), wanted) {
        (None, _) => count_at(child, path, items),
        (Some(PathStep::Index(_)), PathStep::Index(_)) if items == Items::Every => {
            count_at(child, rest, items)
        }
        (Some(step), _) if step == *wanted => count_at(child, rest, items),
        _ => 0,
    };
    node.fields().map(count).sum()
}
